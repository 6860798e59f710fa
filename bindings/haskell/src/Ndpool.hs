-- | Tensors that the collector frees, and pooling. Every failure throws 'NdpoolError', and other threads run while a
-- kernel does. "Ndpool.Math" has the elementwise functions, "Ndpool.Reduce" the reductions, and
-- "Ndpool.Expr" and "Ndpool.Expr.Reduce" their lazy forms. "Ndpool.Filter" has the filters.
module Ndpool
  ( -- * Tensors
    Tensor, Element, shape, strides, zeros, fromList, toList, readElement, writeElement, fill, copy, clone
    -- * Views, which share their elements
  , narrow, select, transpose, view, fromForeignPtr, toForeignPtr, withTensor
    -- * Windows
  , Window (..), Layout (..), Padding (..), window, adaptive
    -- * Pooling
  , module Ndpool.Internal.Pool
    -- * Errors and settings
  , NdpoolError (..), setThreads, devices, setDevice
  ) where

import Ndpool.Internal.Call
import Ndpool.Internal.Pool
import Ndpool.Internal.Tensor
import Ndpool.Internal.Types
import Ndpool.Internal.Window
