{-# LANGUAGE CApiFFI, RoleAnnotations #-}

-- | The handle of an expression.
module Ndpool.Internal.Expr (Expr, Node, withExpr, withRetained, own, derive) where

import Control.Exception (mask_)
import Foreign (FinalizerPtr, ForeignPtr, Ptr, newForeignPtr, nullPtr, withForeignPtr)

import Ndpool.Internal.Call
import Ndpool.Internal.Exit
import Ndpool.Internal.Types

-- | A computation that has not run, whose elements are @a@.
newtype Expr a = Expr (ForeignPtr (C'Expr a))

type role Expr nominal

type Node a = Ptr (C'Expr a)

foreign import ccall "&ndpool_expr_release" release :: FinalizerPtr (C'Expr a)
foreign import capi unsafe "ndpool.h" ndpool_expr_retain :: Ptr CState -> Node a -> IO Status
foreign import capi unsafe "ndpool.h" ndpool_expr_release :: Node a -> IO ()

-- The first is for unsafe calls, which exit waits for, and the second for safe ones.
withExpr, withRetained :: Expr a -> (Node a -> IO b) -> IO b
withExpr (Expr node) = withForeignPtr node
withRetained (Expr node) = retaining (ndpool_expr_retain nullPtr) ndpool_expr_release node

own :: (Ptr CState -> IO (Node a)) -> IO (Expr a)
own builder = mask_ (call builder >>= fmap Expr . newForeignPtr release)

derive :: (Ptr CState -> Node a -> b -> IO (Node a)) -> Expr a -> b -> IO (Expr a)
derive builder x argument = withExpr x $ \node -> own $ \state -> builder state node argument
