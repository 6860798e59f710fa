{-# LANGUAGE CApiFFI, CPP #-}

#define MODULE Ndpool.TH.Double
#define REAL CDouble

-- | TH's tensor functions for float64. "Ndpool.TH" says how they report errors.
#include "th_tensor.inc"
