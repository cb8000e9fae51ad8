"""What is known of the user's own model, as opposed to its graphs.

`user_model` holds that for one track. `copies` keeps the model as it was in float, and `inputs` chooses the
inputs that it is judged on. `sites` finds lines in its source, and `training` the calls of training mode.
"""
