{-# LANGUAGE CApiFFI, CPP #-}

#define MODULE Ndpool.TH.Int
#define REAL CInt

-- | TH's tensor functions for int32. "Ndpool.TH" says how they report errors.
#include "th_tensor.inc"
