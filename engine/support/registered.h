#pragma once

/// Declares `Type function()`, which another file defines, and calls it. So an entry of a registry takes one line.
#define PASSLENS_REGISTERED(Type, function)                                                                            \
    [] {                                                                                                               \
        extern Type function();                                                                                        \
        return function();                                                                                             \
    }()
