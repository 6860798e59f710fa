{-# LANGUAGE CApiFFI, CPP #-}

#define UNARY(name) name,
#define BINARY(name) name,
#define SCALAR(name) name/**/Scalar,

-- | Elementwise functions of 'Float' and 'Double' tensors, computed at once into a new tensor. Binary ones broadcast.
-- The names are those of @ndpool.h@, and some are also the Prelude's: import this module qualified.
module Ndpool.Math (
#include "functions.inc"
  ) where

import Foreign (Ptr)
import Prelude (Double, IO, ($))

import Ndpool.Internal.Tensor
import Ndpool.Internal.Types

type Call a rest = Ptr CState -> Handle a -> Handle a -> rest

unary :: Element a => Call a (IO Status) -> Tensor a -> IO (Tensor a)
unary run x = withTensor x $ \first -> computed $ \state out -> run state out first
{-# NOINLINE unary #-}

scalar :: Element a => Call a (b -> IO Status) -> Tensor a -> b -> IO (Tensor a)
scalar run x second = unary (\state out first -> run state out first second) x
{-# NOINLINE scalar #-}

binary :: Element a => Call a (Handle a -> IO Status) -> Tensor a -> Tensor a -> IO (Tensor a)
binary run x y = withTensor y (scalar run x)
{-# NOINLINE binary #-}

#define UNARY(name) \
foreign import capi safe "ndpool.h" tensor_/**/name :: Call a (IO Status); \
name :: Element a => Tensor a -> IO (Tensor a); \
name = unary tensor_/**/name

#define BINARY(name) \
foreign import capi safe "ndpool.h" tensor_/**/name :: Call a (Handle a -> IO Status); \
name :: Element a => Tensor a -> Tensor a -> IO (Tensor a); \
name = binary tensor_/**/name

#define SCALAR(name) \
foreign import capi safe "ndpool.h" tensor_/**/name/**/_scalar :: Call a (Double -> IO Status); \
name/**/Scalar :: Element a => Tensor a -> Double -> IO (Tensor a); \
name/**/Scalar = scalar tensor_/**/name/**/_scalar

#include "functions.inc"
