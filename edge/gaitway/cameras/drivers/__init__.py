"""One module for each make of camera. Each imports its SDK only in the process that runs it."""
