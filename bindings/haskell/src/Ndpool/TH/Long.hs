{-# LANGUAGE CApiFFI, CPP #-}

#define MODULE Ndpool.TH.Long
#define REAL CLLong

-- | TH's tensor functions for int64. "Ndpool.TH" says how they report errors.
#include "th_tensor.inc"
