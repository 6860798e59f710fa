let origin = __MODULE__
