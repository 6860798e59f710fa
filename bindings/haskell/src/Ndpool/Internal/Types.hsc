{-# LANGUAGE FlexibleInstances #-}

-- | The C library's handles, and the element types.
module Ndpool.Internal.Types (CState, C'Tensor, C'Storage, C'Expr, Handle, Status, Element (..)) where

import Data.Complex (Complex)
import Data.Int (Int16, Int32, Int64, Int8)
import Data.Word (Word16, Word8)
import Foreign.C.Types
import Foreign.Ptr (Ptr)
import Foreign.Storable (Storable)

#include <ndpool.h>

-- | A thread count, a device and the last error. It serves one thread at a time.
data {-# CTYPE "ndpool.h" "ndpool_state" #-} CState

-- | A tensor of elements @a@.
data {-# CTYPE "ndpool.h" "ndpool_tensor" #-} C'Tensor a

-- | A storage of elements @a@.
data {-# CTYPE "ndpool.h" "ndpool_storage" #-} C'Storage a

data {-# CTYPE "ndpool.h" "ndpool_expr" #-} C'Expr a

type Handle a = Ptr (C'Tensor a)

type Status = Int32

-- | The types that a tensor can hold.
class Storable a => Element a where
  -- | Its number in @ndpool.h@.
  dtype :: proxy a -> Int32

instance Element Float where dtype _ = #{const NDPOOL_FLOAT32}
instance Element Double where dtype _ = #{const NDPOOL_FLOAT64}
instance Element (Complex Float) where dtype _ = #{const NDPOOL_COMPLEX32}
instance Element (Complex Double) where dtype _ = #{const NDPOOL_COMPLEX64}
instance Element Int64 where dtype _ = #{const NDPOOL_INT64}
instance Element Int32 where dtype _ = #{const NDPOOL_INT32}
instance Element Int16 where dtype _ = #{const NDPOOL_INT16}
instance Element Int8 where dtype _ = #{const NDPOOL_INT8}
instance Element Word16 where dtype _ = #{const NDPOOL_UINT16}
instance Element Word8 where dtype _ = #{const NDPOOL_UINT8}
instance Element CFloat where dtype _ = #{const NDPOOL_FLOAT32}
instance Element CDouble where dtype _ = #{const NDPOOL_FLOAT64}
instance Element CLLong where dtype _ = #{const NDPOOL_INT64}
instance Element CInt where dtype _ = #{const NDPOOL_INT32}
instance Element CShort where dtype _ = #{const NDPOOL_INT16}
instance Element CSChar where dtype _ = #{const NDPOOL_INT8}
instance Element CUShort where dtype _ = #{const NDPOOL_UINT16}
instance Element CUChar where dtype _ = #{const NDPOOL_UINT8}
