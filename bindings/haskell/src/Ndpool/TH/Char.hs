{-# LANGUAGE CApiFFI, CPP #-}

#define MODULE Ndpool.TH.Char
#define REAL CSChar

-- | TH's tensor functions for int8. "Ndpool.TH" says how they report errors.
#include "th_tensor.inc"
