{-# LANGUAGE CApiFFI, CPP #-}

#define UNARY(name, eager, lazy) name,
#define BINARY(name, eager, lazy) name,
#define SCALAR(name, eager, lazy) name,

-- | Elementwise functions of tensors, computed at once into a new tensor. Binary ones broadcast.
-- The names are those of @ndpool.h@, and some are also the Prelude's: import this module qualified.
module Ndpool.Math (
  where_, clamp,
#include "functions.inc"
  ) where

import Foreign (FunPtr, Ptr)
import Prelude (Double, IO, ($))

import Ndpool.Internal.Tensor
import Ndpool.Internal.Types

type Call a rest = Ptr CState -> Handle a -> Handle a -> rest
type Unary a = Call a (IO Status)
type Binary a = Call a (Handle a -> IO Status)
type Scalar a = Call a (Double -> IO Status)

foreign import capi safe "exit_gate.h" gated_unary :: FunPtr (Unary a) -> Unary a
foreign import capi safe "exit_gate.h" gated_binary :: FunPtr (Binary a) -> Binary a
foreign import capi safe "exit_gate.h" gated_scalar :: FunPtr (Scalar a) -> Scalar a

foreign import capi safe "exit_gate.h gated_tensor_where" tensor_where
  :: Ptr CState -> Handle a -> Handle m -> Handle a -> Handle a -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_clamp" tensor_clamp :: Call a (Double -> Double -> IO Status)

-- | @where_ mask x y@ is @x@ where the mask is not 0, else @y@. The mask holds their type, or @Word8@.
where_ :: Element a => Tensor m -> Tensor a -> Tensor a -> IO (Tensor a)
where_ mask x y = withTensor mask $ \chooser -> withTensor y $ \second ->
  apply x $ \state out first -> tensor_where state out chooser first second

-- | @clamp (low, high) x@ keeps NaN.
clamp :: Element a => (Double, Double) -> Tensor a -> IO (Tensor a)
clamp (low, high) x = apply x $ \state out first -> tensor_clamp state out first low high

apply :: Element a => Tensor a -> Unary a -> IO (Tensor a)
apply x run = withTensor x $ \first -> computed $ \state out -> run state out first

unary :: Element a => FunPtr (Unary a) -> Tensor a -> IO (Tensor a)
unary function x = apply x (gated_unary function)
{-# NOINLINE unary #-}

binary :: Element a => FunPtr (Binary a) -> Tensor a -> Tensor a -> IO (Tensor a)
binary function x y = withTensor y $ \second ->
  apply x $ \state out first -> gated_binary function state out first second
{-# NOINLINE binary #-}

scalar :: Element a => FunPtr (Scalar a) -> Tensor a -> Double -> IO (Tensor a)
scalar function x second = apply x $ \state out first -> gated_scalar function state out first second
{-# NOINLINE scalar #-}

#define UNARY(name, eager, lazy) \
foreign import ccall "&" eager :: FunPtr (Unary a); \
name :: Element a => Tensor a -> IO (Tensor a); \
name = unary eager

#define BINARY(name, eager, lazy) \
foreign import ccall "&" eager :: FunPtr (Binary a); \
name :: Element a => Tensor a -> Tensor a -> IO (Tensor a); \
name = binary eager

#define SCALAR(name, eager, lazy) \
foreign import ccall "&" eager :: FunPtr (Scalar a); \
name :: Element a => Tensor a -> Double -> IO (Tensor a); \
name = scalar eager

#include "functions.inc"
