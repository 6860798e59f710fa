{-# LANGUAGE BangPatterns, CApiFFI, CPP, ScopedTypeVariables #-}
-- The type is internal, and only this module exports it, so its instances are always in scope.
{-# OPTIONS_GHC -Wno-orphans #-}

-- | Lazy expressions over tensors, which are evaluated fused, on the CPU or another device.
--
-- 'Expr' is 'P.Floating', so @tanh (2 * x + 1)@ is one. Building is pure: sizes that do not fit throw
-- 'Ndpool.NdpoolError' when the expression is forced. Some names here are also the Prelude's: import it qualified.
module Ndpool.Expr (
  Expr, fromTensor, constant, shape, toTensor, toTensorInto, eval, maxPool, minPool, avgPool, avgPoolHalfAway,
  where_, clamp,
#include "exports.inc"
  ) where

import Control.Monad (forM, void, when)
import Foreign (Int64, Ptr, nullPtr)
import Foreign.C.Types (CInt (..))
import GHC.Float (float2Double)
import qualified Numeric as P (Floating (..))
import Prelude (Double, Float, IO, Int, Rational, fmap, fromIntegral, show, ($), (++), (-), (.), (/=), (==))
import qualified Prelude as P
import System.IO.Unsafe (unsafePerformIO)

import Ndpool.Internal.Call
import Ndpool.Internal.Expr
import Ndpool.Internal.Tensor (Tensor, account, computed, fill, withTensor, zeros)
import qualified Ndpool.Internal.Tensor as Tensor
import Ndpool.Internal.Types
import Ndpool.Internal.Window

foreign import capi unsafe "ndpool.h" ndpool_expr_of_tensor :: Ptr CState -> Handle a -> IO (Node a)
foreign import capi unsafe "ndpool.h" ndpool_expr_n_dimension :: Ptr CState -> Node a -> IO CInt
foreign import capi unsafe "ndpool.h" ndpool_expr_size :: Ptr CState -> Node a -> CInt -> IO Int64
foreign import capi unsafe "ndpool.h" ndpool_expr_max_pool :: Ptr CState -> Node a -> Ptr CWindow -> IO (Node a)
foreign import capi unsafe "ndpool.h" ndpool_expr_min_pool :: Ptr CState -> Node a -> Ptr CWindow -> IO (Node a)
foreign import capi unsafe "ndpool.h" ndpool_expr_where :: Ptr CState -> Node m -> Node a -> Node a -> IO (Node a)
foreign import capi unsafe "ndpool.h" ndpool_expr_clamp :: Ptr CState -> Node a -> Double -> Double -> IO (Node a)
foreign import capi unsafe "ndpool.h" ndpool_expr_avg_pool :: Ptr CState -> Node a -> Ptr CWindow -> IO (Node a)
foreign import capi safe "exit_gate.h gated_ndpool_expr_eval" ndpool_expr_eval :: Ptr CState -> Node a -> IO (Node a)
foreign import capi safe "exit_gate.h gated_ndpool_expr_to_tensor" ndpool_expr_to_tensor
  :: Ptr CState -> Handle b -> Node a -> IO Status

-- | The tensor itself, not a copy: its values are read at each evaluation.
fromTensor :: Tensor a -> Expr a
fromTensor tensor = unsafePerformIO $ withTensor tensor $ \handle -> own (`ndpool_expr_of_tensor` handle)

-- | One element, which broadcasts.
constant :: Element a => Double -> Expr a
constant value = unsafePerformIO $ do
  tensor <- zeros [1]
  fromTensor tensor P.<$ fill tensor value

-- Rounds once, to the element type. By way of a 'Double', a 'Float' would be rounded twice, and an
-- 'Int64' would lose bits.
literal :: forall a. Element a => Rational -> Expr a
literal value
  | dtype ([] :: [a]) == dtype ([] :: [Float]) = constant (float2Double (P.fromRational value))
  | dtype ([] :: [a]) == dtype ([] :: [Int64]) = unsafePerformIO $ do
      tensor <- zeros [1]
      let saturated = P.max (P.toInteger (P.minBound :: Int64)) . P.min (P.toInteger (P.maxBound :: Int64))
      whole <- Tensor.fromList [1] [P.fromInteger (saturated (P.truncate value)) :: Int64]
      fromTensor tensor P.<$ Tensor.copy tensor whole
  | P.otherwise = constant (P.fromRational value)

-- | The sizes of the result.
shape :: Expr a -> [Int]
shape x = unsafePerformIO $ withExpr x $ \node -> do
  axes <- ndpool_expr_n_dimension nullPtr node
  forM [0 .. axes - 1] (fmap fromIntegral . ndpool_expr_size nullPtr node)

-- | Computes the values into a new tensor.
toTensor :: Element a => Expr a -> IO (Tensor a)
toTensor x = withRetained x $ \node -> computed $ \state out -> ndpool_expr_to_tensor state out node

-- | Computes the values into a tensor that has their sizes, converting the type. It may be one of the operands.
toTensorInto :: Tensor b -> Expr a -> IO ()
toTensorInto output x = do
  when (Tensor.shape output /= shape x) . refuseShape $
    "toTensorInto: the output is " ++ show (Tensor.shape output) ++ ", needs " ++ show (shape x)
  withTensor output $ \out -> withRetained x $ \node -> void . call $ \state -> ndpool_expr_to_tensor state out node

-- | Computes the values now, and keeps them on the device.
eval :: Element a => Expr a -> IO (Expr a)
eval x = withRetained x (\node -> own (`ndpool_expr_eval` node)) P.<* account x (P.product (shape x))

-- | The lazy form of 'Ndpool.maxPool'.
maxPool :: Window -> Expr a -> Expr a
maxPool w x = unsafePerformIO (withWindow w (derive ndpool_expr_max_pool x))

-- | The lazy form of 'Ndpool.minPool'.
minPool :: Window -> Expr a -> Expr a
minPool w x = unsafePerformIO (withWindow w (derive ndpool_expr_min_pool x))

-- | The lazy form of 'Ndpool.avgPool'.
avgPool :: Window -> Expr a -> Expr a
avgPool w x = unsafePerformIO (withWindow w (derive ndpool_expr_avg_pool x))

-- | As 'avgPool', but integers round halves away from zero, and not to even.
avgPoolHalfAway :: Window -> Expr a -> Expr a
avgPoolHalfAway w x = unsafePerformIO (withHalfAwayWindow w (derive ndpool_expr_avg_pool x))

-- | @where_ mask x y@ is @x@ where the mask is not 0, else @y@. The mask holds their type, or @Word8@.
where_ :: Expr m -> Expr a -> Expr a -> Expr a
where_ mask x y = unsafePerformIO $ withExpr mask $ \chooser -> withExpr y (derive (`ndpool_expr_where` chooser) x)

-- | @clamp (low, high) x@ keeps NaN.
clamp :: (Double, Double) -> Expr a -> Expr a
clamp (low, high) x = scalar (\state node -> ndpool_expr_clamp state node low) x high

unary :: (Ptr CState -> Node a -> IO (Node a)) -> Expr a -> Expr a
unary builder x = scalar (\state node () -> builder state node) x ()
{-# NOINLINE unary #-}

scalar :: (Ptr CState -> Node a -> b -> IO (Node a)) -> Expr a -> b -> Expr a
scalar builder x !second = unsafePerformIO (derive builder x second)
{-# NOINLINE scalar #-}

binary :: (Ptr CState -> Node a -> Node a -> IO (Node a)) -> Expr a -> Expr a -> Expr a
binary builder x y = unsafePerformIO (withExpr y (derive builder x))
{-# NOINLINE binary #-}

#define UNARY(name, eager, lazy, comment) \
{- | comment -}; name :: Expr a -> Expr a; \
name = unary lazy; \
foreign import capi unsafe "ndpool.h" lazy :: Ptr CState -> Node a -> IO (Node a)

#define BINARY(name, eager, lazy, comment) \
{- | comment -}; name :: Expr a -> Expr a -> Expr a; \
name = binary lazy; \
foreign import capi unsafe "ndpool.h" lazy :: Ptr CState -> Node a -> Node a -> IO (Node a)

#define SCALAR(name, eager, lazy, comment) \
{- | comment -}; name :: Expr a -> Double -> Expr a; \
name = scalar lazy; \
foreign import capi unsafe "ndpool.h" lazy :: Ptr CState -> Node a -> Double -> IO (Node a)

#include "functions.inc"

instance Element a => P.Num (Expr a) where
  (+) = add
  (-) = sub
  (*) = mul
  negate = neg
  abs = abs
  signum = signum
  fromInteger = literal . P.fromInteger

instance Element a => P.Fractional (Expr a) where
  (/) = div
  recip = reci
  fromRational = literal

instance Element a => P.Floating (Expr a) where
  pi = constant P.pi
  (**) = pow
  sqrt = sqrt
  exp = exp
  log = log
  sin = sin
  cos = cos
  tan = tan
  asin = asin
  acos = acos
  atan = atan
  sinh = sinh
  cosh = cosh
  tanh = tanh
  asinh = asinh
  acosh = acosh
  atanh = atanh
  log1p = log1p
  expm1 = expm1
  log1pexp = softplus

  -- log (1 - exp x) needs one form near 0 and another far from it. Each is given only its own part of the range, where
  -- it is finite but for the true pole, so that a weight of 0 removes it exactly.
  log1mexp x = add (mul isNear near) (mul (addScalar (neg isNear) 1) far)
    where
      limit = constant (P.negate (P.log 2))
      isNear = relu (signum (sub x limit))
      near = log (neg (expm1 (max2 x limit)))
      far = log1p (neg (exp (min2 x limit)))
