{-# LANGUAGE CPP #-}

-- | Elementwise functions of tensors @x@ and @y@, computed at once into a new tensor. Binary ones broadcast.
-- The names are those of @ndpool.h@, and some are also the Prelude's: import this module qualified.
module Ndpool.Math (
  where_, clamp,
#include "exports.inc"
  ) where

import Prelude (Double, IO)

import qualified Ndpool.Internal.Math as Math
import Ndpool.Internal.Op
import Ndpool.Internal.Tensor
import Ndpool.Internal.Types

-- | @where_ mask x y@ is @x@ where the mask is not 0, else @y@. The mask holds their type, or @Word8@.
where_ :: Element a => Tensor m -> Tensor a -> Tensor a -> IO (Tensor a)
where_ mask x y = new (Math.where_ mask x y)

-- | @clamp (low, high) x@ keeps NaN.
clamp :: Element a => (Double, Double) -> Tensor a -> IO (Tensor a)
clamp bounds x = new (Math.clamp bounds x)

#define UNARY(name, eager, lazy, comment) \
{- | comment -}; name :: Element a => Tensor a -> IO (Tensor a); \
name x = new (Math.name x)

#define BINARY(name, eager, lazy, comment) \
{- | comment -}; name :: Element a => Tensor a -> Tensor a -> IO (Tensor a); \
name x y = new (Math.name x y)

#define SCALAR(name, eager, lazy, comment) \
{- | comment -}; name :: Element a => Tensor a -> Double -> IO (Tensor a); \
name x y = new (Math.name x y)

#include "functions.inc"
