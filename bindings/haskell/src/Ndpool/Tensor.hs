{-# LANGUAGE CApiFFI #-}

-- | More on tensors, beside "Ndpool": making, reshaping, printing, files, and freeing.
module Ndpool.Tensor
  ( Tensor, generate, fillWith, reshape, contiguous, format
    -- * NumPy's files
  , loadNpy, saveNpy
    -- * Memory
  , release, setForcedCollections
  ) where

import Control.Monad (foldM, unless, void, when)
import Foreign (Int32, Ptr, nullPtr, pokeElemOff)
import Foreign.C (CString)
import qualified GHC.Foreign as GHC
import GHC.IO.Encoding (getFileSystemEncoding)

import Ndpool.Internal.Call
import Ndpool.Internal.Tensor
import Ndpool.Internal.Types
import Ndpool.TH (C'THLongStorage, withLongStorage)

foreign import capi unsafe "ndpool.h" tensor_dtype :: Ptr CState -> Handle a -> IO Int32
foreign import capi safe "ndpool.h" tensor_set :: Ptr CState -> Handle a -> Handle a -> IO Status
foreign import capi unsafe "ndpool.h" tensor_new_expand :: Ptr CState -> Handle a -> Ptr C'THLongStorage -> IO (Handle a)
foreign import capi safe "ndpool.h" tensor_load_npy :: Ptr CState -> CString -> IO (Handle a)
foreign import capi safe "exit_gate.h gated_tensor_save_npy" tensor_save_npy
  :: Ptr CState -> Handle a -> CString -> IO Status

-- | A new tensor of the given sizes, from a function of each index.
generate :: Element a => [Int] -> ([Int] -> a) -> IO (Tensor a)
generate sizes value = do
  tensor <- zeros sizes
  tensor <$ withElements tensor (\elements first -> when (elements > 0) (void (write first sizes [] 0)))
  where
    write first [] index place = (place + 1) <$ pokeElemOff first place (value (reverse index))
    write first (size : rest) index place =
      foldM (\next entry -> write first rest (entry : index) $! next) place [0 .. size - 1]

-- | Sets every element to exactly this value.
fillWith :: Element a => Tensor a -> a -> IO ()
fillWith tensor value = do
  sizes <- currentShape tensor
  unless (null sizes) $ do
    one <- fromList [1] [value]
    withLongStorage (map fromIntegral sizes) $ \list ->
      derive one (\state handle -> tensor_new_expand state handle list) >>= copy tensor

-- | The same values in row-major order, under other sizes, of which one may be -1. It shares the elements of a contiguous
-- tensor, and copies any other.
reshape :: Element a => [Int] -> Tensor a -> IO (Tensor a)
reshape sizes tensor = contiguous tensor >>= view sizes

withPath :: String -> FilePath -> (CString -> IO b) -> IO b
withPath function path action = do
  when ('\0' `elem` path) $ refuseArgument (function ++ ": the path holds a NUL")
  getFileSystemEncoding >>= \encoding -> GHC.withCString encoding path action

-- | Reads a @.npy@ file, which must hold this element type.
loadNpy :: Element a => FilePath -> IO (Tensor a)
loadNpy path = do
  tensor <- withPath "loadNpy" path $ \name -> own (`tensor_load_npy` name)
  found <- withTensor tensor (tensor_dtype nullPtr)
  when (found /= dtype tensor) . refuseDtype $
    concat ["loadNpy: the type is ", dtypeName (dtype tensor), ", but ", show path, " holds ", dtypeName found]
  accounted tensor

-- | Writes a @.npy@ file. A failure leaves an earlier file as it was.
saveNpy :: FilePath -> Tensor a -> IO ()
saveNpy path tensor = withPath "saveNpy" path $ \name -> withTensor tensor $ \handle ->
  void (call (\state -> tensor_save_npy state handle name))

-- | Frees the elements now, unless a view still has them. The tensor is left with no axes, so a later use of it, or of an
-- expression of it, is an error and no crash. No other thread may be using it.
release :: Element a => Tensor a -> IO ()
release tensor = do
  empty <- computed (\_ _ -> pure 0)
  withTensor tensor $ \handle -> withTensor empty $ \nothing -> void (call (\state -> tensor_set state handle nothing))
