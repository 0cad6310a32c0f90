"""Pasted reports: thread dumps, stacks, logs and leak traces, from any vendor.

`lines` takes off what surrounds each line, `frames` and `headers` say what one line is, `ends`
where a stack stops, `reader` gathers lines into a `Report`, `selection` decides what of it counts,
and `trace` writes that out.
"""
