"""ONNX Runtime as a contender: a session of one node, with its input and outputs bound. Forward, channels-first."""

import onnxruntime
from onnx import TensorProto, helper

from harness import python_runner
from pooling.job import Contender, Job


def prepare(job: Job) -> Contender | None:
    shape, task = job.shape, job.task
    if task.backward or task.dtype != "f4" or not job.lies_as(channels_first=True) or not shape.sliding:
        return None
    outputs = {"y": job.output} | ({"indices": job.buffer(shape.output, "int64")} if task.indices else {})
    window = {"kernel_shape": shape.kernel, "strides": shape.stride, "pads": shape.pad_begin + shape.pad_end}
    window |= {"dilations": shape.dilation} if shape.dilated else {}
    node = helper.make_node("MaxPool" if shape.op == "max" else "AveragePool", ["x"], list(outputs), **window)
    input_sizes, output_sizes = (job.sizes(axes, channels_first=True) for axes in (shape.input, shape.output))
    graph = helper.make_graph(
        [node],
        shape.name,
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, input_sizes)],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
    )
    # Opset 19 gave AveragePool its dilations, and ONNX Runtime a slower kernel for it than the older one.
    opset = helper.make_opsetid("", 19 if shape.dilated else 18)
    model = helper.make_model(graph, opset_imports=[opset], ir_version=9)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = task.threads
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, job.input.dtype, input_sizes, job.input.ctypes.data)
    for name, array in outputs.items():
        binding.bind_output(name, "cpu", 0, array.dtype, output_sizes, array.ctypes.data)

    def run(_kept_alive: object = outputs) -> None:
        session.run_with_iobinding(binding)

    return Contender(python_runner(run))
