//! Plans, without running them.

use crate::element::Dtype::{self, Bfloat16, Float16, Float32, Int8, Int16, Int64, Uint8, Uint16};
use crate::layout::Layout;
use crate::pool::plan::{OperandLayout, Plan, Request, Role};
use crate::pool::{IndexOrder, Mode, Operation, Window};
use crate::reduce::Extremum::Max;
use crate::simd::Isa;
use crate::sys::Caches;

const MAX: Operation = Operation::Extreme(Max);
const INDEXED: Operation = Operation::IndexedExtreme(Max);
const LAST: bool = false;
const FIRST: bool = true;

/// The batch, the channels, the pooled sizes, and the kernel, stride and pad of every axis.
type Layer = (usize, usize, &'static [usize], [i64; 3]);

const STEM: Layer = (1, 64, &[112, 112], [3, 2, 1]);
const HALVING: Layer = (2, 128, &[56, 56], [2, 2, 0]);
const SAME: Layer = (1, 192, &[28, 28], [3, 1, 1]);
const GLOBAL: Layer = (8, 1024, &[7, 7], [7, 1, 0]);

fn plan(isa: Isa, operation: Operation, indices: Dtype, channels_first: bool, layer: Layer) -> Plan {
    plan_of(isa, operation, [Float32, indices], channels_first, layer)
}

fn plan_of(
    isa: Isa,
    operation: Operation,
    [dtype, indices]: [Dtype; 2],
    channels_first: bool,
    (batch, channels, pooled, [kernel, stride, pad]): Layer,
) -> Plan {
    let window = Window {
        rank: pooled.len(),
        channels_first,
        mode: Mode::Floor,
        count_padding: false,
        rounds_half_away: false,
        skips_nan: false,
        index_order: IndexOrder::default(),
        kernel: [kernel; 3],
        stride: [stride; 3],
        dilation: [1; 3],
        pad_begin: [pad; 3],
        pad_end: [pad; 3],
        output: [0; 3],
        divisor: 0,
    };
    let sizes =
        if channels_first { [&[batch, channels], pooled].concat() } else { [&[batch], pooled, &[channels]].concat() };
    let geometry = window.over(&sizes).unwrap();
    let dense =
        |dtype, sizes: &[usize]| OperandLayout::new(dtype, sizes, Layout::contiguous(0, sizes).unwrap().strides());
    let output_sizes = geometry.for_caller(geometry.output_sizes());
    let (input, output, indices) = (dense(dtype, &sizes), dense(dtype, &output_sizes), dense(indices, &output_sizes));
    let operands = match operation {
        Operation::IndexedExtreme(_) => vec![output, indices, input],
        Operation::IndexedBackward => vec![input, output, indices],
        Operation::AverageBackward => vec![input, output],
        Operation::LpBackward(_) | Operation::ExtremeBackward(_) => vec![input.clone(), output, input],
        _ => vec![output, input],
    };
    Plan::new(Request {
        isa,
        operation,
        geometry,
        operands,
        has_exception_flags: true,
        caches: Caches::OTHER,
        is_general: false,
    })
}

/// Those that ordinary data goes through.
fn kernels(plan: &Plan) -> String {
    let steps = plan.stages.iter().flat_map(|stage| &stage.steps).filter(|step| step.role != Role::Retry);
    steps.map(|step| step.kernel.name).collect::<Vec<_>>().join(" ")
}

/// A lost fast path changes no result, so only this would notice it.
#[test]
fn each_common_kind_of_shape_has_its_kernels() {
    use Operation::{Average, AverageBackward, IndexedBackward};

    let both = [LAST, FIRST].as_slice();
    let expected: [(Operation, Dtype, &[bool], Layer, &str); _] = [
        (MAX, Uint8, both, STEM, "strip-3x3-s2"),
        (Average, Uint8, both, HALVING, "pairwise"),
        (MAX, Uint8, &[FIRST], (1, 32, &[55, 55], [2, 2, 1]), "strip-2x2-s2"),
        (Average, Uint8, both, SAME, "strip-3x3-s1"),
        (MAX, Uint8, both, (1, 32, &[80, 80], [5, 1, 2]), "strip-5x5-s1"),
        (MAX, Uint8, &[LAST], (1, 256, &[20, 20], [5, 1, 2]), "blocked blocked"),
        (MAX, Uint8, both, (1, 128, &[16, 56, 56], [2, 2, 0]), "pairwise"),
        (MAX, Uint8, &[LAST], (1, 32, &[16, 28, 28], [3, 1, 1]), "strip-3x3x3-s1"),
        (MAX, Uint8, &[LAST], (1, 192, &[16, 28, 28], [3, 1, 1]), "strip-3x3-s1 direct"),
        (MAX, Uint8, &[LAST], (1, 512, &[19, 19], [13, 1, 6]), "blocked blocked"),
        (MAX, Uint8, &[LAST], (1, 64, &[20_000], [1025, 1, 512]), "van-herk"),
        (MAX, Uint8, both, (1, 1, &[200_000], [101, 1, 50]), "doubling"),
        (MAX, Uint8, both, (1, 1, &[480, 640], [9, 1, 4]), "separable"),
        (MAX, Uint8, &[FIRST], (8, 64, &[4000], [4, 4, 0]), "pairwise"),
        (MAX, Uint8, &[LAST], (8, 64, &[4000], [4, 4, 0]), "direct"),
        (MAX, Uint8, &[FIRST], (8, 64, &[4000], [5, 3, 0]), "doubling"),
        (MAX, Uint8, &[FIRST], (1, 4, &[200, 200], [4, 3, 1]), "direct direct retry-mixed-zeros"),
        (MAX, Uint8, &[FIRST], (8, 256, &[7, 7], [4, 3, 1]), "copy direct copy"),
        (Average, Uint8, &[LAST], GLOBAL, "global"),
        (Average, Uint8, &[FIRST], GLOBAL, "horizontal"),
        (INDEXED, Uint8, both, STEM, "strip-3x3-s2"),
        (INDEXED, Int64, both, SAME, "strip-3x3-s1 offsets"),
        (IndexedBackward, Uint8, &[LAST], STEM, "check-taps upsample-3x3"),
        (IndexedBackward, Uint8, &[LAST], SAME, "check-taps strip-3x3-s1"),
        (IndexedBackward, Uint8, &[FIRST], SAME, "check-taps stencil"),
        (IndexedBackward, Uint8, both, (1, 64, &[40, 40], [13, 1, 6]), "check-taps locate scatter-runs"),
        (IndexedBackward, Uint8, both, (1, 1, &[200_000], [101, 1, 50]), "check-taps locate scatter-add"),
        (IndexedBackward, Uint8, &[FIRST], (8, 64, &[4000], [4, 4, 0]), "check-taps direct"),
        (IndexedBackward, Int64, &[FIRST], STEM, "check-offsets scatter-add"),
        (AverageBackward, Uint8, &[LAST], HALVING, "spread"),
        (AverageBackward, Uint8, &[FIRST], HALVING, "upsample-2x2"),
        (AverageBackward, Uint8, &[LAST], SAME, "direct strip-3x3-s1"),
        (AverageBackward, Uint8, &[FIRST], GLOBAL, "divide broadcast"),
    ];
    let mut wrong = Vec::new();
    for isa in Isa::available().filter(|isa| isa.vector_bytes() >= 32) {
        for (operation, indices, layouts, layer, wanted) in expected {
            for &channels_first in layouts {
                let got = kernels(&plan(isa, operation, indices, channels_first, layer));
                if got != wanted {
                    wrong.push(format!(
                        "{operation:?} of {layer:?}, channels first {channels_first}, on {}: {got}",
                        isa.name()
                    ));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn narrow_types_are_pooled_where_they_lie() {
    use Operation::{Average, AverageBackward, IndexedBackward};

    let [halves, bytes, shorts] = [[Float16, Bfloat16], [Int8, Uint8], [Int16, Uint16]];
    let expected: [(Operation, &[_], bool, Layer, &str); _] = [
        (MAX, &[halves], LAST, STEM, "strip-3x3-s2 retry-unordered-halves"),
        (MAX, &[bytes, shorts], LAST, STEM, "strip-3x3-s2"),
        (MAX, &[bytes, shorts], FIRST, (1, 1, &[480, 640], [2, 2, 0]), "pairwise"),
        (INDEXED, &[halves], LAST, STEM, "strip-3x3-s2 retry-unordered-halves"),
        (INDEXED, &[shorts], LAST, HALVING, "pairwise"),
        (Average, &[halves, bytes, shorts], LAST, SAME, "strip-3x3-s1"),
        (Average, &[halves, bytes, shorts], LAST, HALVING, "pairwise"),
        (Average, &[halves, bytes, shorts], LAST, GLOBAL, "streaming"),
        (Average, &[halves, shorts], FIRST, GLOBAL, "horizontal"),
        (Average, &[bytes], LAST, (1, 3, &[1080, 1920], [2, 2, 0]), "halving"),
        (IndexedBackward, &[halves], LAST, HALVING, "check-taps spread"),
        (AverageBackward, &[halves], LAST, HALVING, "direct spread"),
    ];
    let mut wrong = Vec::new();
    for isa in Isa::available().filter(|isa| isa.vector_bytes() >= 32) {
        for (operation, dtypes, channels_first, layer, wanted) in expected {
            for &dtype in dtypes.as_flattened() {
                let plan = plan_of(isa, operation, [dtype, Uint8], channels_first, layer);
                if kernels(&plan) != wanted {
                    wrong.push(format!("{operation:?} of {layer:?}: {plan}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

const LARGE_LAYERS: [Layer; 7] = [
    (1, 1, &[3000, 3000], [63, 1, 31]),
    (1, 3, &[2000, 2000], [501, 1, 250]),
    (1, 1, &[3000, 3000], [3000, 1, 0]),
    (1, 64, &[512, 512], [512, 1, 0]),
    (1, 64, &[512, 512], [3, 2, 1]),
    (1, 1, &[20_000_000], [100_001, 1, 0]),
    (1, 32, &[100, 200, 200], [3, 1, 1]),
];

fn most_scratch(dtype: Dtype, (_, channels, pooled, _): Layer) -> usize {
    (2 * dtype.size() * channels * pooled.iter().product::<usize>()).max(16 << 20)
}

#[test]
fn the_scratch_of_narrow_types_stays_under_16_mib_or_twice_the_input() {
    let more: [Layer; _] = [(1, 3, &[4000, 4000], [1001, 1, 500]), (1, 1, &[6000, 6000], [3000, 3000, 0])];
    let mut wrong = Vec::new();
    for (operation, dtype) in
        [Uint8, Uint16, Bfloat16].into_iter().flat_map(|dtype| [(Operation::Average, dtype), (MAX, dtype)])
    {
        for (layer, channels_first) in
            LARGE_LAYERS.into_iter().chain(more).flat_map(|layer| [(layer, LAST), (layer, FIRST)])
        {
            for plan in Isa::available().map(|isa| plan_of(isa, operation, [dtype, Int64], channels_first, layer)) {
                if plan.scratch_bytes + plan.shared_bytes > most_scratch(dtype, layer) {
                    wrong.push(format!("{operation:?} of {layer:?}: {plan}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn scratch_stays_under_16_mib_or_twice_the_input() {
    let operations =
        [MAX, INDEXED, Operation::Average, Operation::Lp(3.0), Operation::AverageBackward, Operation::IndexedBackward];
    let mut wrong = Vec::new();
    for operation in operations.into_iter().chain([Operation::ExtremeBackward(Max), Operation::LpBackward(3.0)]) {
        for (layer, channels_first) in LARGE_LAYERS.into_iter().flat_map(|layer| [(layer, LAST), (layer, FIRST)]) {
            // As the manual says, the gradient of a norm needs more where huge windows overlap much.
            if operation == Operation::LpBackward(3.0) && layer.3[0] == 501 {
                continue;
            }
            for plan in Isa::available().map(|isa| plan(isa, operation, Int64, channels_first, layer)) {
                if plan.scratch_bytes + plan.shared_bytes > most_scratch(Float32, layer) {
                    wrong.push(format!("{operation:?} of {layer:?}: {plan}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_small_call_is_one_tile_that_is_bound_in_advance() {
    let plan = plan(Isa::detect(), MAX, Uint8, LAST, (1, 8, &[8, 8], [2, 2, 0]));
    let [stage] = &plan.stages[..] else { panic!("{plan}") };
    assert_eq!(stage.tiling.count(), 1);
    assert!(stage.steps.iter().all(|step| step.bindings.len() == usize::from(step.role != Role::Retry)));
}

#[test]
fn transposed_planes_and_counts_apart_leave_a_call_its_tiles() {
    for isa in Isa::available() {
        for plan in [
            plan(isa, INDEXED, Int64, FIRST, (64, 2048, &[7, 7], [7, 1, 0])),
            plan(isa, Operation::AverageBackward, Uint8, LAST, (1, 3, &[1000, 1000], [100, 100, 50])),
        ] {
            assert!(plan.stages[0].tiling.count() >= 4, "{plan}");
        }
    }
}

#[test]
fn a_large_call_has_tiles_for_several_threads() {
    for layer in
        [(1, 64, &[112, 112][..], [3, 2, 1]), (1, 1, &[2048, 2048], [2048, 1, 0]), (1, 1, &[4_000_000], [33, 1, 0])]
    {
        for operation in [MAX, Operation::Average] {
            let plan = plan(Isa::detect(), operation, Uint8, LAST, layer);
            assert!(plan.stages[0].tiling.count() >= 4, "{plan}");
        }
    }
}
