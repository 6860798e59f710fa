{-# LANGUAGE CApiFFI, CPP #-}

#define MODULE Ndpool.TH.Short
#define REAL CShort

-- | TH's tensor functions for int16. "Ndpool.TH" says how they report errors.
#include "th_tensor.inc"
