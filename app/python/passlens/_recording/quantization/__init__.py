"""Ranks the layers of a quantized model by what each costs the outputs.

`layers` finds the pairs of quantize and dequantize that belong to each layer, `simulation` runs the model
with any of them left out, and `ranking` decides what to try and what to report.
"""
