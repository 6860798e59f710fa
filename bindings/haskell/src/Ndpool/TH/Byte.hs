{-# LANGUAGE CApiFFI, CPP #-}

#define MODULE Ndpool.TH.Byte
#define REAL CUChar

-- | TH's tensor functions for uint8. "Ndpool.TH" says how they report errors.
#include "th_tensor.inc"
