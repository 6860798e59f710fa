-- The body of each module under Ndpool.TH, which first defines MODULE and REAL.
module MODULE
  ( module Ndpool.TH, CReal, CTensor, CStorage
  , c_clearFlag, c_data, c_free, c_freeCopyTo, c_get1d, c_get2d, c_get3d, c_get4d, c_isContiguous, c_isSameSizeAs,
    c_isSetTo, c_isSize, c_newExpand, c_expand, c_expandNd, c_nDimension, c_nElement, c_narrow, c_new, c_newClone,
    c_newContiguous, c_newNarrow, c_newSelect, c_newSizeOf, c_newStrideOf, c_newTranspose, c_newUnfold, c_newView,
    c_newWithSize, c_newWithSize1d, c_newWithSize2d, c_newWithSize3d, c_newWithSize4d, c_newWithStorage,
    c_newWithStorage1d, c_newWithStorage2d, c_newWithStorage3d, c_newWithStorage4d, c_newWithTensor, c_resize,
    c_resize1d, c_resize2d, c_resize3d, c_resize4d, c_resize5d, c_resizeAs, c_resizeNd, c_retain, c_select, c_set,
    c_set1d, c_set2d, c_set3d, c_set4d, c_setFlag, c_setStorage, c_setStorage1d, c_setStorage2d, c_setStorage3d,
    c_setStorage4d, c_setStorageNd, c_size, c_sizeDesc, c_squeeze, c_squeeze1d, c_storage, c_storageOffset, c_stride,
    c_transpose, c_unfold, c_unsqueeze1d
  ) where

import Control.Monad (void, when)
import Foreign hiding (void)
import Foreign.C.Types

import Ndpool.Internal.Exit (gated)
import Ndpool.Internal.Indexing
import Ndpool.Internal.Types
import Ndpool.TH

-- | The type of an element.
type CReal = REAL
-- | A tensor of them.
type CTensor = C'Tensor CReal
-- | A storage of them.
type CStorage = C'Storage CReal

-- Calls that are always quick.
-- | Clears a flag of the handle.
foreign import capi unsafe "ndpool.h tensor_clear_flag" c_clearFlag :: Ptr CState -> Ptr CTensor -> CChar -> IO ()
-- | The address of the first element.
foreign import capi unsafe "ndpool.h tensor_data" c_data :: Ptr CState -> Ptr CTensor -> IO (Ptr CReal)
-- | 1 if the elements lie in row-major order with no gaps, else 0.
foreign import capi unsafe "ndpool.h tensor_is_contiguous" c_isContiguous :: Ptr CState -> Ptr CTensor -> IO CInt
-- | 1 if both have the same sizes, else 0.
foreign import capi unsafe "ndpool.h tensor_is_same_size_as" c_isSameSizeAs
  :: Ptr CState -> Ptr CTensor -> Ptr CTensor -> IO CInt
-- | 1 if both view the same storage in the same way, else 0.
foreign import capi unsafe "ndpool.h tensor_is_set_to" c_isSetTo :: Ptr CState -> Ptr CTensor -> Ptr CTensor -> IO CInt
-- | 1 if the tensor has these sizes, else 0.
foreign import capi unsafe "ndpool.h tensor_is_size" c_isSize
  :: Ptr CState -> Ptr CTensor -> Ptr C'THLongStorage -> IO CInt
-- | A new view that repeats axes of size 1, up to these sizes.
foreign import capi unsafe "ndpool.h tensor_new_expand" c_newExpand
  :: Ptr CState -> Ptr CTensor -> Ptr C'THLongStorage -> IO (Ptr CTensor)
-- | Makes the first tensor the view that 'c_newExpand' gives of the second.
foreign import capi unsafe "ndpool.h tensor_expand" c_expand
  :: Ptr CState -> Ptr CTensor -> Ptr CTensor -> Ptr C'THLongStorage -> IO ()
-- | Expands so many tensors to their common sizes, into the first list.
foreign import capi unsafe "ndpool.h tensor_expand_nd" c_expandNd
  :: Ptr CState -> Ptr (Ptr CTensor) -> Ptr (Ptr CTensor) -> CInt -> IO ()
-- | The number of axes.
foreign import capi unsafe "ndpool.h tensor_n_dimension" c_nDimension :: Ptr CState -> Ptr CTensor -> IO CInt
-- | The number of elements.
foreign import capi unsafe "ndpool.h tensor_n_element" c_nElement :: Ptr CState -> Ptr CTensor -> IO CPtrdiff
-- | Makes the first tensor the view that 'c_newNarrow' gives of the second.
foreign import capi unsafe "ndpool.h tensor_narrow" c_narrow
  :: Ptr CState -> Ptr CTensor -> Ptr CTensor -> CInt -> CLLong -> CLLong -> IO ()
-- | A new view of part of an axis: the axis, its first index and its size.
foreign import capi unsafe "ndpool.h tensor_new_narrow" c_newNarrow
  :: Ptr CState -> Ptr CTensor -> CInt -> CLLong -> CLLong -> IO (Ptr CTensor)
-- | A new view of one slice: the axis, which it lacks, and the index.
foreign import capi unsafe "ndpool.h tensor_new_select" c_newSelect
  :: Ptr CState -> Ptr CTensor -> CInt -> CLLong -> IO (Ptr CTensor)
-- | A new storage that holds the sizes.
foreign import capi unsafe "ndpool.h tensor_new_size_of" c_newSizeOf
  :: Ptr CState -> Ptr CTensor -> IO (Ptr C'THLongStorage)
-- | A new storage that holds the strides.
foreign import capi unsafe "ndpool.h tensor_new_stride_of" c_newStrideOf
  :: Ptr CState -> Ptr CTensor -> IO (Ptr C'THLongStorage)
-- | A new view with two axes exchanged.
foreign import capi unsafe "ndpool.h tensor_new_transpose" c_newTranspose
  :: Ptr CState -> Ptr CTensor -> CInt -> CInt -> IO (Ptr CTensor)
-- | A new view of the windows along an axis: the axis, their size and their step.
foreign import capi unsafe "ndpool.h tensor_new_unfold" c_newUnfold
  :: Ptr CState -> Ptr CTensor -> CInt -> CLLong -> CLLong -> IO (Ptr CTensor)
-- | A new view of the same elements under other sizes. One may be -1.
foreign import capi unsafe "ndpool.h tensor_new_view" c_newView
  :: Ptr CState -> Ptr CTensor -> Ptr C'THLongStorage -> IO (Ptr CTensor)
-- | A new handle on the same view.
foreign import capi unsafe "ndpool.h tensor_new_with_tensor" c_newWithTensor
  :: Ptr CState -> Ptr CTensor -> IO (Ptr CTensor)
-- | Adds a reference.
foreign import capi unsafe "ndpool.h tensor_retain" c_retain :: Ptr CState -> Ptr CTensor -> IO ()
-- | Makes the first tensor the view that 'c_newSelect' gives of the second.
foreign import capi unsafe "ndpool.h tensor_select" c_select
  :: Ptr CState -> Ptr CTensor -> Ptr CTensor -> CInt -> CLLong -> IO ()
-- | Makes the first tensor the same view as the second.
foreign import capi unsafe "ndpool.h tensor_set" c_set :: Ptr CState -> Ptr CTensor -> Ptr CTensor -> IO ()
-- | Sets a flag of the handle.
foreign import capi unsafe "ndpool.h tensor_set_flag" c_setFlag :: Ptr CState -> Ptr CTensor -> CChar -> IO ()
-- | The size of an axis.
foreign import capi unsafe "ndpool.h tensor_size" c_size :: Ptr CState -> Ptr CTensor -> CInt -> IO CLLong
-- | Makes the first tensor a view of the second without its axes of size 1.
foreign import capi unsafe "ndpool.h tensor_squeeze" c_squeeze :: Ptr CState -> Ptr CTensor -> Ptr CTensor -> IO ()
-- | As 'c_squeeze', for one axis.
foreign import capi unsafe "ndpool.h tensor_squeeze1d" c_squeeze1d
  :: Ptr CState -> Ptr CTensor -> Ptr CTensor -> CInt -> IO ()
-- | The storage, lent while the tensor views it.
foreign import capi unsafe "ndpool.h tensor_storage" c_storage :: Ptr CState -> Ptr CTensor -> IO (Ptr CStorage)
-- | The place of the first element in the storage.
foreign import capi unsafe "ndpool.h tensor_storage_offset" c_storageOffset :: Ptr CState -> Ptr CTensor -> IO CPtrdiff
-- | The step of an axis, in elements.
foreign import capi unsafe "ndpool.h tensor_stride" c_stride :: Ptr CState -> Ptr CTensor -> CInt -> IO CLLong
-- | Makes the first tensor the view that 'c_newTranspose' gives of the second.
foreign import capi unsafe "ndpool.h tensor_transpose" c_transpose
  :: Ptr CState -> Ptr CTensor -> Ptr CTensor -> CInt -> CInt -> IO ()
-- | Makes the first tensor the view that 'c_newUnfold' gives of the second.
foreign import capi unsafe "ndpool.h tensor_unfold" c_unfold
  :: Ptr CState -> Ptr CTensor -> Ptr CTensor -> CInt -> CLLong -> CLLong -> IO ()
-- | Makes the first tensor a view of the second with a new axis of size 1.
foreign import capi unsafe "ndpool.h tensor_unsqueeze1d" c_unsqueeze1d
  :: Ptr CState -> Ptr CTensor -> Ptr CTensor -> CInt -> IO ()

-- Calls that may copy, clear or free much memory, while other threads run.
-- | Drops a reference.
foreign import capi safe "ndpool.h tensor_free" c_free :: Ptr CState -> Ptr CTensor -> IO ()
-- | A new view of a storage: the offset, the sizes and the strides.
foreign import capi safe "ndpool.h tensor_new_with_storage" c_newWithStorage
  :: Ptr CState -> Ptr CStorage -> CPtrdiff -> Ptr C'THLongStorage -> Ptr C'THLongStorage -> IO (Ptr CTensor)
-- | As 'c_newWithStorage', with a size and a stride for one axis.
foreign import capi safe "ndpool.h tensor_new_with_storage1d" c_newWithStorage1d
  :: Ptr CState -> Ptr CStorage -> CPtrdiff -> CLLong -> CLLong -> IO (Ptr CTensor)
-- | As 'c_newWithStorage', with a size and a stride for each of two axes.
foreign import capi safe "ndpool.h tensor_new_with_storage2d" c_newWithStorage2d
  :: Ptr CState -> Ptr CStorage -> CPtrdiff -> CLLong -> CLLong -> CLLong -> CLLong -> IO (Ptr CTensor)
-- | As 'c_newWithStorage', with a size and a stride for each of three axes.
foreign import capi safe "ndpool.h tensor_new_with_storage3d" c_newWithStorage3d
  :: Ptr CState -> Ptr CStorage -> CPtrdiff -> CLLong -> CLLong -> CLLong -> CLLong -> CLLong -> CLLong
  -> IO (Ptr CTensor)
-- | As 'c_newWithStorage', with a size and a stride for each of four axes.
foreign import capi safe "ndpool.h tensor_new_with_storage4d" c_newWithStorage4d
  :: Ptr CState -> Ptr CStorage -> CPtrdiff -> CLLong -> CLLong -> CLLong -> CLLong -> CLLong -> CLLong -> CLLong
  -> CLLong -> IO (Ptr CTensor)
-- | Gives the tensor these sizes and strides, and grows its storage if it must.
foreign import capi safe "ndpool.h tensor_resize" c_resize
  :: Ptr CState -> Ptr CTensor -> Ptr C'THLongStorage -> Ptr C'THLongStorage -> IO ()
-- | As 'c_resize', to one axis.
foreign import capi safe "ndpool.h tensor_resize1d" c_resize1d :: Ptr CState -> Ptr CTensor -> CLLong -> IO ()
-- | As 'c_resize', to two axes.
foreign import capi safe "ndpool.h tensor_resize2d" c_resize2d :: Ptr CState -> Ptr CTensor -> CLLong -> CLLong -> IO ()
-- | As 'c_resize', to three axes.
foreign import capi safe "ndpool.h tensor_resize3d" c_resize3d
  :: Ptr CState -> Ptr CTensor -> CLLong -> CLLong -> CLLong -> IO ()
-- | As 'c_resize', to four axes.
foreign import capi safe "ndpool.h tensor_resize4d" c_resize4d
  :: Ptr CState -> Ptr CTensor -> CLLong -> CLLong -> CLLong -> CLLong -> IO ()
-- | As 'c_resize', to five axes.
foreign import capi safe "ndpool.h tensor_resize5d" c_resize5d
  :: Ptr CState -> Ptr CTensor -> CLLong -> CLLong -> CLLong -> CLLong -> CLLong -> IO ()
-- | Gives the first tensor the sizes of the second.
foreign import capi safe "ndpool.h tensor_resize_as" c_resizeAs :: Ptr CState -> Ptr CTensor -> Ptr CTensor -> IO ()
-- | Makes the tensor the view that 'c_newWithStorage' gives.
foreign import capi safe "ndpool.h tensor_set_storage" c_setStorage
  :: Ptr CState -> Ptr CTensor -> Ptr CStorage -> CPtrdiff -> Ptr C'THLongStorage -> Ptr C'THLongStorage -> IO ()
-- | As 'c_setStorage', with a size and a stride for one axis.
foreign import capi safe "ndpool.h tensor_set_storage1d" c_setStorage1d
  :: Ptr CState -> Ptr CTensor -> Ptr CStorage -> CPtrdiff -> CLLong -> CLLong -> IO ()
-- | As 'c_setStorage', with a size and a stride for each of two axes.
foreign import capi safe "ndpool.h tensor_set_storage2d" c_setStorage2d
  :: Ptr CState -> Ptr CTensor -> Ptr CStorage -> CPtrdiff -> CLLong -> CLLong -> CLLong -> CLLong -> IO ()
-- | As 'c_setStorage', with a size and a stride for each of three axes.
foreign import capi safe "ndpool.h tensor_set_storage3d" c_setStorage3d
  :: Ptr CState -> Ptr CTensor -> Ptr CStorage -> CPtrdiff -> CLLong -> CLLong -> CLLong -> CLLong -> CLLong
  -> CLLong -> IO ()
-- | As 'c_setStorage', with a size and a stride for each of four axes.
foreign import capi safe "ndpool.h tensor_set_storage4d" c_setStorage4d
  :: Ptr CState -> Ptr CTensor -> Ptr CStorage -> CPtrdiff -> CLLong -> CLLong -> CLLong -> CLLong -> CLLong
  -> CLLong -> CLLong -> CLLong -> IO ()

-- The calls that may read or write a borrowed buffer.
foreign import capi safe "exit_gate.h" gated_tensor_free_copy_to :: Ptr CState -> Ptr CTensor -> Ptr CTensor -> IO ()
-- | Copies the first tensor to the second, unless they are one, and frees the first.
c_freeCopyTo :: Ptr CState -> Ptr CTensor -> Ptr CTensor -> IO ()
c_freeCopyTo state tensor destination = gated (gated_tensor_free_copy_to state tensor destination)

foreign import capi safe "exit_gate.h" gated_tensor_new_clone :: Ptr CState -> Ptr CTensor -> IO (Ptr CTensor)
-- | A new contiguous copy.
c_newClone :: Ptr CState -> Ptr CTensor -> IO (Ptr CTensor)
c_newClone state = gated . gated_tensor_new_clone state

foreign import capi safe "exit_gate.h" gated_tensor_new_contiguous :: Ptr CState -> Ptr CTensor -> IO (Ptr CTensor)
-- | The tensor itself, retained, if it is contiguous; else a copy.
c_newContiguous :: Ptr CState -> Ptr CTensor -> IO (Ptr CTensor)
c_newContiguous state = gated . gated_tensor_new_contiguous state

-- The constructors, which in C take the dtype.
real :: Int32
real = dtype (nullPtr :: Ptr CReal)

foreign import capi unsafe "ndpool.h" tensor_new :: Ptr CState -> Int32 -> IO (Ptr CTensor)
-- | A new tensor with no axes.
c_new :: Ptr CState -> IO (Ptr CTensor)
c_new state = tensor_new state real

foreign import capi safe "ndpool.h" tensor_new_with_size
  :: Ptr CState -> Int32 -> Ptr C'THLongStorage -> Ptr C'THLongStorage -> IO (Ptr CTensor)
-- | A new tensor of zeros, with these sizes and strides.
c_newWithSize :: Ptr CState -> Ptr C'THLongStorage -> Ptr C'THLongStorage -> IO (Ptr CTensor)
c_newWithSize state = tensor_new_with_size state real

foreign import capi safe "ndpool.h" tensor_new_with_size1d :: Ptr CState -> Int32 -> CLLong -> IO (Ptr CTensor)
-- | A new tensor of zeros with one axis.
c_newWithSize1d :: Ptr CState -> CLLong -> IO (Ptr CTensor)
c_newWithSize1d state = tensor_new_with_size1d state real

foreign import capi safe "ndpool.h" tensor_new_with_size2d
  :: Ptr CState -> Int32 -> CLLong -> CLLong -> IO (Ptr CTensor)
-- | A new tensor of zeros with two axes.
c_newWithSize2d :: Ptr CState -> CLLong -> CLLong -> IO (Ptr CTensor)
c_newWithSize2d state = tensor_new_with_size2d state real

foreign import capi safe "ndpool.h" tensor_new_with_size3d
  :: Ptr CState -> Int32 -> CLLong -> CLLong -> CLLong -> IO (Ptr CTensor)
-- | A new tensor of zeros with three axes.
c_newWithSize3d :: Ptr CState -> CLLong -> CLLong -> CLLong -> IO (Ptr CTensor)
c_newWithSize3d state = tensor_new_with_size3d state real

foreign import capi safe "ndpool.h" tensor_new_with_size4d
  :: Ptr CState -> Int32 -> CLLong -> CLLong -> CLLong -> CLLong -> IO (Ptr CTensor)
-- | A new tensor of zeros with four axes.
c_newWithSize4d :: Ptr CState -> CLLong -> CLLong -> CLLong -> CLLong -> IO (Ptr CTensor)
c_newWithSize4d state = tensor_new_with_size4d state real

-- To C, a pointer to long long is not a pointer to int64_t.
foreign import capi safe "ndpool.h" tensor_resize_nd
  :: Ptr CState -> Ptr CTensor -> CInt -> Ptr Int64 -> Ptr Int64 -> IO ()
-- | As 'c_resize', from a count of axes and two arrays.
c_resizeNd :: Ptr CState -> Ptr CTensor -> CInt -> Ptr CLLong -> Ptr CLLong -> IO ()
c_resizeNd state tensor axes sizes strides =
  tensor_resize_nd state tensor axes (castPtr sizes) (castPtr strides)

foreign import capi safe "ndpool.h" tensor_set_storage_nd
  :: Ptr CState -> Ptr CTensor -> Ptr CStorage -> CPtrdiff -> CInt -> Ptr Int64 -> Ptr Int64 -> IO ()
-- | As 'c_setStorage', from a count of axes and two arrays.
c_setStorageNd :: Ptr CState -> Ptr CTensor -> Ptr CStorage -> CPtrdiff -> CInt -> Ptr CLLong -> Ptr CLLong -> IO ()
c_setStorageNd state tensor storage offset axes sizes strides =
  tensor_set_storage_nd state tensor storage offset axes (castPtr sizes) (castPtr strides)

foreign import capi unsafe "ndpool.h" tensor_size_desc :: Ptr CState -> Ptr CTensor -> Ptr CChar -> CSize -> IO CInt

-- | The sizes as text. The caller frees the result, which is NULL after a failure.
c_sizeDesc :: Ptr CState -> Ptr CTensor -> IO (Ptr CDescBuff)
c_sizeDesc state tensor = do
  capacity <- (+ 1) <$> tensor_size_desc state tensor nullPtr 0
  buffer <- if capacity > 0 then mallocBytes (fromIntegral capacity) else pure nullPtr
  when (capacity > 0) $ void (tensor_size_desc state tensor buffer (fromIntegral capacity))
  pure (castPtr buffer)

-- With the wrong number of axes, the C function of the same name is called to record its refusal.
foreign import capi unsafe "ndpool.h" tensor_get1d :: Ptr CState -> Ptr CTensor -> CLLong -> IO CDouble
-- | An element of a tensor with one axis.
c_get1d :: Ptr CState -> Ptr CTensor -> CLLong -> IO CReal
c_get1d state tensor i = getElement state tensor [i] (tensor_get1d state tensor i)

foreign import capi unsafe "ndpool.h" tensor_set1d :: Ptr CState -> Ptr CTensor -> CLLong -> CDouble -> IO ()
-- | Sets an element of a tensor with one axis.
c_set1d :: Ptr CState -> Ptr CTensor -> CLLong -> CReal -> IO ()
c_set1d state tensor i value = setElement state tensor [i] value (tensor_set1d state tensor i 0)

foreign import capi unsafe "ndpool.h" tensor_get2d :: Ptr CState -> Ptr CTensor -> CLLong -> CLLong -> IO CDouble
-- | An element of a tensor with two axes.
c_get2d :: Ptr CState -> Ptr CTensor -> CLLong -> CLLong -> IO CReal
c_get2d state tensor i j = getElement state tensor [i, j] (tensor_get2d state tensor i j)

foreign import capi unsafe "ndpool.h" tensor_set2d :: Ptr CState -> Ptr CTensor -> CLLong -> CLLong -> CDouble -> IO ()
-- | Sets an element of a tensor with two axes.
c_set2d :: Ptr CState -> Ptr CTensor -> CLLong -> CLLong -> CReal -> IO ()
c_set2d state tensor i j value = setElement state tensor [i, j] value (tensor_set2d state tensor i j 0)

foreign import capi unsafe "ndpool.h" tensor_get3d
  :: Ptr CState -> Ptr CTensor -> CLLong -> CLLong -> CLLong -> IO CDouble
-- | An element of a tensor with three axes.
c_get3d :: Ptr CState -> Ptr CTensor -> CLLong -> CLLong -> CLLong -> IO CReal
c_get3d state tensor i j k = getElement state tensor [i, j, k] (tensor_get3d state tensor i j k)

foreign import capi unsafe "ndpool.h" tensor_set3d
  :: Ptr CState -> Ptr CTensor -> CLLong -> CLLong -> CLLong -> CDouble -> IO ()
-- | Sets an element of a tensor with three axes.
c_set3d :: Ptr CState -> Ptr CTensor -> CLLong -> CLLong -> CLLong -> CReal -> IO ()
c_set3d state tensor i j k value = setElement state tensor [i, j, k] value (tensor_set3d state tensor i j k 0)

foreign import capi unsafe "ndpool.h" tensor_get4d
  :: Ptr CState -> Ptr CTensor -> CLLong -> CLLong -> CLLong -> CLLong -> IO CDouble
-- | An element of a tensor with four axes.
c_get4d :: Ptr CState -> Ptr CTensor -> CLLong -> CLLong -> CLLong -> CLLong -> IO CReal
c_get4d state tensor i j k l = getElement state tensor [i, j, k, l] (tensor_get4d state tensor i j k l)

foreign import capi unsafe "ndpool.h" tensor_set4d
  :: Ptr CState -> Ptr CTensor -> CLLong -> CLLong -> CLLong -> CLLong -> CDouble -> IO ()
-- | Sets an element of a tensor with four axes.
c_set4d :: Ptr CState -> Ptr CTensor -> CLLong -> CLLong -> CLLong -> CLLong -> CReal -> IO ()
c_set4d state tensor i j k l value = setElement state tensor [i, j, k, l] value (tensor_set4d state tensor i j k l 0)
