{-# LANGUAGE BangPatterns, CApiFFI, CPP, RoleAnnotations #-}

#define UNARY(name) name,
#define BINARY(name) name,
#define SCALAR(name) name/**/Scalar,

-- | Lazy expressions over 'Float' and 'Double' tensors, which are evaluated fused, on the CPU or another device.
--
-- 'Expr' is 'P.Floating', so @tanh (2 * x + 1)@ is one. Building is pure: sizes that do not fit throw
-- 'Ndpool.NdpoolError' when the expression is forced. Some names here are also the Prelude's: import it qualified.
module Ndpool.Expr (
  Expr, fromTensor, constant, shape, toTensor, toTensorInto, eval, maxPool, avgPool,
#include "functions.inc"
  ) where

import Control.Exception (mask_)
import Control.Monad (forM, void, when, (>>=))
import Foreign (FinalizerPtr, ForeignPtr, Int64, Ptr, newForeignPtr, nullPtr, withForeignPtr)
import Foreign.C.Types (CInt (..))
import Prelude (Double, IO, Int, fmap, fromIntegral, show, ($), (++), (-), (.), (/=))
import qualified Prelude as P
import System.IO.Unsafe (unsafePerformIO)

import Ndpool.Internal.Call
import Ndpool.Internal.Tensor (Tensor, account, computed, fill, withTensor, zeros)
import qualified Ndpool.Internal.Tensor as Tensor
import Ndpool.Internal.Types
import Ndpool.Internal.Window

newtype Expr a = Expr (ForeignPtr (C'Expr a))

type role Expr nominal

type Node a = Ptr (C'Expr a)

foreign import ccall "&ndpool_expr_release" release :: FinalizerPtr (C'Expr a)
foreign import capi unsafe "ndpool.h" ndpool_expr_of_tensor :: Ptr CState -> Handle a -> IO (Node a)
foreign import capi unsafe "ndpool.h" ndpool_expr_n_dimension :: Ptr CState -> Node a -> IO CInt
foreign import capi unsafe "ndpool.h" ndpool_expr_size :: Ptr CState -> Node a -> CInt -> IO Int64
foreign import capi unsafe "ndpool.h" ndpool_expr_max_pool :: Ptr CState -> Node a -> Ptr CWindow -> IO (Node a)
foreign import capi unsafe "ndpool.h" ndpool_expr_avg_pool :: Ptr CState -> Node a -> Ptr CWindow -> IO (Node a)
foreign import capi safe "ndpool.h" ndpool_expr_eval :: Ptr CState -> Node a -> IO (Node a)
foreign import capi safe "ndpool.h" ndpool_expr_to_tensor :: Ptr CState -> Handle b -> Node a -> IO Status

withExpr :: Expr a -> (Node a -> IO b) -> IO b
withExpr (Expr node) = withForeignPtr node

own :: (Ptr CState -> IO (Node a)) -> IO (Expr a)
own builder = mask_ (call builder >>= fmap Expr . newForeignPtr release)

derive :: (Ptr CState -> Node a -> b -> IO (Node a)) -> Expr a -> b -> IO (Expr a)
derive builder x argument = withExpr x $ \node -> own $ \state -> builder state node argument

-- | The tensor itself, not a copy: its values are read at each evaluation.
fromTensor :: Tensor a -> Expr a
fromTensor tensor = unsafePerformIO $ withTensor tensor $ \handle -> own (`ndpool_expr_of_tensor` handle)

-- | One element, which broadcasts.
constant :: Element a => Double -> Expr a
constant value = unsafePerformIO $ do
  tensor <- zeros [1]
  fromTensor tensor P.<$ fill tensor value

-- | The sizes of the result.
shape :: Expr a -> [Int]
shape x = unsafePerformIO $ withExpr x $ \node -> do
  axes <- ndpool_expr_n_dimension nullPtr node
  forM [0 .. axes - 1] (fmap fromIntegral . ndpool_expr_size nullPtr node)

-- | Computes the values into a new tensor.
toTensor :: Element a => Expr a -> IO (Tensor a)
toTensor x = withExpr x $ \node -> computed $ \state out -> ndpool_expr_to_tensor state out node

-- | Computes the values into a tensor that has their sizes, converting the type. It may be one of the operands.
toTensorInto :: Tensor b -> Expr a -> IO ()
toTensorInto output x = do
  when (Tensor.shape output /= shape x) . refuseShape $
    "toTensorInto: the output is " ++ show (Tensor.shape output) ++ ", needs " ++ show (shape x)
  withTensor output $ \out -> withExpr x $ \node -> void . call $ \state -> ndpool_expr_to_tensor state out node

-- | Computes the values now, and keeps them on the device.
eval :: Element a => Expr a -> IO (Expr a)
eval x = withExpr x (\node -> own (`ndpool_expr_eval` node)) P.<* account x (P.product (shape x))

maxPool, avgPool :: Window -> Expr a -> Expr a
maxPool w x = unsafePerformIO (withWindow w (derive ndpool_expr_max_pool x))
avgPool w x = unsafePerformIO (withWindow w (derive ndpool_expr_avg_pool x))

unary :: (Ptr CState -> Node a -> IO (Node a)) -> Expr a -> Expr a
unary builder x = scalar (\state node () -> builder state node) x ()
{-# NOINLINE unary #-}

scalar :: (Ptr CState -> Node a -> b -> IO (Node a)) -> Expr a -> b -> Expr a
scalar builder x !second = unsafePerformIO (derive builder x second)
{-# NOINLINE scalar #-}

binary :: (Ptr CState -> Node a -> Node a -> IO (Node a)) -> Expr a -> Expr a -> Expr a
binary builder x y = unsafePerformIO (withExpr y (derive builder x))
{-# NOINLINE binary #-}

#define UNARY(name) \
foreign import capi unsafe "ndpool.h" ndpool_expr_/**/name :: Ptr CState -> Node a -> IO (Node a); \
name :: Expr a -> Expr a; \
name = unary ndpool_expr_/**/name

#define BINARY(name) \
foreign import capi unsafe "ndpool.h" ndpool_expr_/**/name :: Ptr CState -> Node a -> Node a -> IO (Node a); \
name :: Expr a -> Expr a -> Expr a; \
name = binary ndpool_expr_/**/name

#define SCALAR(name) \
foreign import capi unsafe "ndpool.h" ndpool_expr_/**/name/**/_scalar \
  :: Ptr CState -> Node a -> Double -> IO (Node a); \
name/**/Scalar :: Expr a -> Double -> Expr a; \
name/**/Scalar = scalar ndpool_expr_/**/name/**/_scalar

#include "functions.inc"

instance Element a => P.Num (Expr a) where
  (+) = add
  (-) = sub
  (*) = mul
  negate = neg
  abs = abs
  signum = signum
  fromInteger = constant . P.fromInteger

instance Element a => P.Fractional (Expr a) where
  (/) = div
  recip = reci
  fromRational = constant . P.fromRational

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
