"""People in the field: who agreed, who may be named, what badges teach, and how models arrive.

`extension.Field` joins all this to a running unit.
"""
