{-# LANGUAGE CApiFFI, CPP #-}

#define MODULE Ndpool.TH.Float
#define REAL CFloat

-- | TH's tensor functions for float32. "Ndpool.TH" says how they report errors.
#include "th_tensor.inc"
