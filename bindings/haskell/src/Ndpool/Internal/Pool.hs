{-# LANGUAGE CApiFFI #-}

-- | General pooling, as calls that lack their output.
module Ndpool.Internal.Pool
  ( maxPool, minPool, avgPool, lpPool, maxPoolWithIndices, minPoolWithIndices, maxUnpool
  , avgPoolHalfAway, avgPoolQuantized, avgPoolQuantizedHalfAway, nanMaxPool, nanMinPool, nanAvgPool
  , maxPoolBackward, minPoolBackward, avgPoolBackward, lpPoolBackward, maxUnpoolBackward
  ) where

import Foreign (Int32, Int64, Ptr, maybeWith, nullPtr, peekArray, withArray)

import Ndpool.Internal.Op
import Ndpool.Internal.Tensor
import Ndpool.Internal.Types
import Ndpool.Internal.Window

type Extreme a = Ptr CState -> Handle a -> Handle Int64 -> Handle a -> Ptr CWindow -> IO Status
type ExtremeBackward a = Ptr CState -> Handle a -> Handle a -> Handle a -> Handle Int64 -> Ptr CWindow -> IO Status

foreign import capi unsafe "ndpool.h" tensor_pool_sizes :: Ptr CState -> Ptr Int64 -> Handle a -> Ptr CWindow -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_max_pool" tensor_max_pool :: Extreme a
foreign import capi safe "exit_gate.h gated_tensor_min_pool" tensor_min_pool :: Extreme a
foreign import capi safe "exit_gate.h gated_tensor_avg_pool" tensor_avg_pool
  :: Ptr CState -> Handle a -> Handle a -> Ptr CWindow -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_avg_pool_quantized" tensor_avg_pool_quantized
  :: Ptr CState -> Handle b -> Handle a -> Ptr CWindow -> Double -> Int32 -> Double -> Int32 -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_lp_pool" tensor_lp_pool
  :: Ptr CState -> Handle a -> Handle a -> Ptr CWindow -> Double -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_max_pool_backward" tensor_max_pool_backward :: ExtremeBackward a
foreign import capi safe "exit_gate.h gated_tensor_min_pool_backward" tensor_min_pool_backward :: ExtremeBackward a
foreign import capi safe "exit_gate.h gated_tensor_avg_pool_backward" tensor_avg_pool_backward
  :: Ptr CState -> Handle a -> Handle a -> Handle a -> Ptr CWindow -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_lp_pool_backward" tensor_lp_pool_backward
  :: Ptr CState -> Handle a -> Handle a -> Handle a -> Ptr CWindow -> Double -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_max_unpool" tensor_max_unpool
  :: Ptr CState -> Handle a -> Handle a -> Handle Int64 -> Ptr CWindow -> IO Status
foreign import capi safe "exit_gate.h gated_tensor_max_unpool_backward" tensor_max_unpool_backward
  :: Ptr CState -> Handle a -> Handle a -> Handle Int64 -> Ptr CWindow -> IO Status

-- | How a window reaches C, and so which further flag it has.
type Lender = Window -> (Ptr CWindow -> IO Status) -> IO Status

forward :: Lender -> (Ptr CState -> Handle b -> Handle a -> Ptr CWindow -> IO Status) -> Window -> Tensor a -> Op b
forward lend run w input = Op sizes $ \state out -> withTensor input (lend w . run state out)
  where
    sizes = currentShape input >>= \axes -> withArray (0 : map (const 0) axes) $ \list -> do
      _ <- withTensor input (withWindow w . tensor_pool_sizes nullPtr list)
      map fromIntegral <$> peekArray (length axes) list

withoutIndices :: Extreme a -> Ptr CState -> Handle a -> Handle a -> Ptr CWindow -> IO Status
withoutIndices run state out = run state out nullPtr

maxPool, minPool, avgPool, avgPoolHalfAway, nanMaxPool, nanMinPool, nanAvgPool :: Window -> Tensor a -> Op a
maxPool = forward withWindow (withoutIndices tensor_max_pool)
minPool = forward withWindow (withoutIndices tensor_min_pool)
avgPool = forward withWindow tensor_avg_pool
avgPoolHalfAway = forward withHalfAwayWindow tensor_avg_pool
nanMaxPool = forward withNaNSkipped (withoutIndices tensor_max_pool)
nanMinPool = forward withNaNSkipped (withoutIndices tensor_min_pool)
nanAvgPool = forward withNaNSkipped tensor_avg_pool

avgPoolQuantized, avgPoolQuantizedHalfAway
  :: (Integral a, Integral b) => (Double, a) -> (Double, b) -> Window -> Tensor a -> Op b
avgPoolQuantized = quantized withWindow
avgPoolQuantizedHalfAway = quantized withHalfAwayWindow

-- A zero point can wrap only if its type is one that the library refuses.
quantized :: (Integral a, Integral b) => Lender -> (Double, a) -> (Double, b) -> Window -> Tensor a -> Op b
quantized lend (inputScale, inputZero) (outputScale, outputZero) = forward lend $ \state out x c ->
  tensor_avg_pool_quantized state out x c inputScale (fromIntegral inputZero) outputScale (fromIntegral outputZero)

lpPool :: Double -> Window -> Tensor a -> Op a
lpPool p = forward withWindow $ \state out x c -> tensor_lp_pool state out x c p

withIndices :: Extreme a -> Window -> Tensor a -> Tensor Int64 -> Op a
withIndices run w input indices =
  forward withWindow (\state out x c -> withTensor indices $ \places -> run state out places x c) w input

maxPoolWithIndices, minPoolWithIndices :: Window -> Tensor a -> Tensor Int64 -> Op a
maxPoolWithIndices = withIndices tensor_max_pool
minPoolWithIndices = withIndices tensor_min_pool

-- | The caller sizes the output, so this is no 'Op'.
maxUnpool :: Tensor a -> Window -> Tensor Int64 -> Tensor a -> Ptr CState -> IO Status
maxUnpool output w indices values state = withTensor output $ \out -> withTensor values $ \x ->
  withTensor indices (withWindow w . tensor_max_unpool state out x)

maxUnpoolBackward :: Window -> Tensor Int64 -> Tensor a -> Op a
maxUnpoolBackward w indices gradOutput = alike indices $ \state out places ->
  withTensor gradOutput $ \grad -> withWindow w (tensor_max_unpool_backward state out grad places)

backward
  :: (Ptr CState -> Handle a -> Handle a -> Handle a -> Ptr CWindow -> IO Status) -> Window -> Tensor a -> Tensor a -> Op a
backward run w input gradOutput =
  alike input $ \state out x -> withTensor gradOutput $ \grad -> withWindow w (run state out grad x)

extremeBackward :: ExtremeBackward a -> Window -> Maybe (Tensor Int64) -> Tensor a -> Tensor a -> Op a
extremeBackward run w indices =
  backward (\state out grad x c -> maybeWith withTensor indices $ \places -> run state out grad x places c) w

maxPoolBackward, minPoolBackward :: Window -> Maybe (Tensor Int64) -> Tensor a -> Tensor a -> Op a
maxPoolBackward = extremeBackward tensor_max_pool_backward
minPoolBackward = extremeBackward tensor_min_pool_backward

avgPoolBackward :: Window -> Tensor a -> Tensor a -> Op a
avgPoolBackward = backward tensor_avg_pool_backward

lpPoolBackward :: Double -> Window -> Tensor a -> Tensor a -> Op a
lpPoolBackward p = backward $ \state out grad x c -> tensor_lp_pool_backward state out grad x c p
