STOP = "<bye>"
TRANSFER = "<passed on>"
OUT_OF_SCOPE = "<lost>"
