-- | The kinds of fault, as in @catchJust (guard . (== FileFault) . status)@.
module Ndpool.Status (Status (..), status) where

import Ndpool.Internal.Call (NdpoolError (..))

#include <ndpool.h>

-- | The statuses of @ndpool.h@.
data Status
  = NullPointer -- ^ A required pointer is NULL.
  | BadArgument -- ^ An argument has a value that is never valid.
  | BadType -- ^ The element type is wrong, or not supported.
  | BadShape -- ^ Sizes do not fit each other or the function.
  | OutOfRange -- ^ An axis, an index or a value is out of range.
  | TooLarge -- ^ A count does not fit its type.
  | Overlap -- ^ An output overlaps itself or another.
  | ReadOnly -- ^ An output is read-only.
  | OutOfMemory -- ^ An allocation failed.
  | DeviceFault -- ^ A device does not exist, cannot do the work, or failed.
  | InternalFault -- ^ A fault in ndpool itself.
  | FixedStorage -- ^ Borrowed memory would have to grow.
  | FileFault -- ^ The system could not open, read or write a file.
  | OtherStatus Int -- ^ One of a later library.
  deriving (Eq, Ord, Show)

-- | The kind of an error.
status :: NdpoolError -> Status
status failure = case errorStatus failure of
  #{const NDPOOL_ERROR_NULL} -> NullPointer
  #{const NDPOOL_ERROR_ARGUMENT} -> BadArgument
  #{const NDPOOL_ERROR_DTYPE} -> BadType
  #{const NDPOOL_ERROR_SHAPE} -> BadShape
  #{const NDPOOL_ERROR_RANGE} -> OutOfRange
  #{const NDPOOL_ERROR_OVERFLOW} -> TooLarge
  #{const NDPOOL_ERROR_OVERLAP} -> Overlap
  #{const NDPOOL_ERROR_READ_ONLY} -> ReadOnly
  #{const NDPOOL_ERROR_MEMORY} -> OutOfMemory
  #{const NDPOOL_ERROR_DEVICE} -> DeviceFault
  #{const NDPOOL_ERROR_INTERNAL} -> InternalFault
  #{const NDPOOL_ERROR_FIXED_STORAGE} -> FixedStorage
  #{const NDPOOL_ERROR_FILE} -> FileFault
  other -> OtherStatus other
