"""The colours that pictures and maps share."""

NOISE_COLOR = "#BBBBBB"

# Okabe and Ito's colours, then Paul Tol's: both sets are made for colour-blind readers.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9"),
    *("#332288", "#999933", "#882255", "#222222", "#44AA99", "#AA4499"),
)
