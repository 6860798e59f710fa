include Ndpool_base
include Ndpool_pool
module Math = Ndpool_math
module Reduce = Ndpool_reduce
module Filter = Ndpool_filter
