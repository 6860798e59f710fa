{-# LANGUAGE CApiFFI, CPP #-}

-- | The elementwise functions, as calls that lack their output.
module Ndpool.Internal.Math (
  where_, clamp,
#include "exports.inc"
  ) where

import Foreign (FunPtr, Ptr)
import Prelude (Double, IO, ($))

import Ndpool.Internal.Op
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

where_ :: Tensor m -> Tensor a -> Tensor a -> Op a
where_ mask x y = Op (broadcast [currentShape mask, currentShape x, currentShape y]) $ \state out ->
  withTensor mask $ \chooser -> withTensor x $ \first -> withTensor y (tensor_where state out chooser first)

clamp :: (Double, Double) -> Tensor a -> Op a
clamp (low, high) x = alike x $ \state out first -> tensor_clamp state out first low high

unary :: FunPtr (Unary a) -> Tensor a -> Op a
unary function x = alike x (gated_unary function)
{-# NOINLINE unary #-}

binary :: FunPtr (Binary a) -> Tensor a -> Tensor a -> Op a
binary function x y = Op (broadcast [currentShape x, currentShape y]) $ \state out ->
  withTensor x $ \first -> withTensor y (gated_binary function state out first)
{-# NOINLINE binary #-}

scalar :: FunPtr (Scalar a) -> Tensor a -> Double -> Op a
scalar function x second = alike x $ \state out first -> gated_scalar function state out first second
{-# NOINLINE scalar #-}

#define UNARY(name, eager, lazy, comment) \
foreign import ccall "&" eager :: FunPtr (Unary a); \
name :: Tensor a -> Op a; \
name = unary eager

#define BINARY(name, eager, lazy, comment) \
foreign import ccall "&" eager :: FunPtr (Binary a); \
name :: Tensor a -> Tensor a -> Op a; \
name = binary eager

#define SCALAR(name, eager, lazy, comment) \
foreign import ccall "&" eager :: FunPtr (Scalar a); \
name :: Tensor a -> Double -> Op a; \
name = scalar eager

#include "functions.inc"
