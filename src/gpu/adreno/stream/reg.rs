//! The offsets of the registers that are modelled, under the names that Mesa 26.1 gives them.
//! Mesa 25.0 has other names for the same offsets.

use std::ops::Add;

use crate::Stage;

/// A register's offset on a6xx, a7xx and a8xx.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub(super) [u32; 3]);

/// A register that is in the same place on every generation.
pub const fn at(offset: u32) -> Register {
    Register([offset; 3])
}

pub const fn moved(offsets: [u32; 3]) -> Register {
    Register(offsets)
}

impl Add<u32> for Register {
    type Output = Self;
    fn add(self, words: u32) -> Self {
        Self(self.0.map(|offset| offset + words))
    }
}

/// `CP_SCRATCH`, or `CP_SCRATCH_GLOBAL` and the scratch registers of the pipe that follow it.
pub const CP_SCRATCH: Register = moved([0x883, 0x883, 0x82a]);
pub const CP_ALWAYS_ON_COUNTER: Register = moved([0x980, 0x980, 0x8e7]);
/// The first of the pipeline statistics. Each has two registers.
pub const RBBM_PIPESTAT_IAVERTICES: Register = moved([0x540, 0x540, 0x380]);

pub const GRAS_CL_CNTL: Register = moved([0x8000, 0x8000, 0x8200]);
pub const GRAS_CL_ARRAY_SIZE: Register = moved([0x8004, 0x8004, 0x8204]);
pub const GRAS_CL_INTERP_CNTL: Register = moved([0x8005, 0x8005, 0x8080]);
pub const GRAS_CL_VIEWPORT: Register = moved([0x8010, 0x8010, 0x82d0]);
pub const GRAS_CL_VIEWPORT_ZCLAMP: Register = moved([0x8070, 0x8070, 0x80c0]);
pub const GRAS_SU_CNTL: Register = moved([0x8090, 0x8090, 0x8209]);
pub const GRAS_SU_POINT_MINMAX: Register = moved([0x8091, 0x8091, 0x820a]);
pub const GRAS_SU_POINT_SIZE: Register = moved([0x8092, 0x8092, 0x820b]);
pub const GRAS_SU_POLY_OFFSET: Register = moved([0x8095, 0x8095, 0x808a]);
/// On a8xx only.
pub const GRAS_SU_STEREO_CNTL: Register = at(0x820c);
pub const GRAS_SC_RAS_MSAA_CNTL: Register = moved([0x80a2, 0x80a2, 0x8232]);
pub const GRAS_SC_MSAA_SAMPLE_POS_CNTL: Register = moved([0x80a4, 0x80a4, 0x8237]);
pub const GRAS_SC_SCREEN_SCISSOR: Register = moved([0x80b0, 0x80b0, 0x8240]);
pub const GRAS_SC_VIEWPORT_SCISSOR: Register = moved([0x80d0, 0x80d0, 0x8270]);
pub const GRAS_SC_WINDOW_SCISSOR: Register = moved([0x80f0, 0x80f0, 0x8235]);
pub const GRAS_A2D_SRC_XMIN: Register = moved([0x8401, 0x8401, 0x8501]);
pub const GRAS_A2D_DEST: Register = moved([0x8405, 0x8405, 0x8505]);
pub const GRAS_A2D_SCISSOR: Register = moved([0x840a, 0x840a, 0x8507]);

pub const RB_RENDER_CNTL: Register = at(0x8801);
pub const RB_INTERP_CNTL: Register = at(0x8809);
pub const RB_PS_INPUT_CNTL: Register = at(0x880a);
pub const RB_PS_OUTPUT_CNTL: Register = at(0x880b);
pub const RB_SRGB_CNTL: Register = at(0x880f);
pub const RB_PS_SAMPLEFREQ_CNTL: Register = at(0x8810);
pub const RB_MRT: Register = at(0x8820);
pub const RB_BLEND_CONSTANT: Register = at(0x8860);
pub const RB_ALPHA_TEST_CNTL: Register = at(0x8864);
pub const RB_BLEND_CNTL: Register = at(0x8865);
pub const RB_DEPTH_PLANE_CNTL: Register = at(0x8870);
pub const RB_DEPTH_CNTL: Register = at(0x8871);
pub const RB_DEPTH_BUFFER_INFO: Register = at(0x8872);
pub const RB_DEPTH_BOUND: Register = at(0x8878);
pub const RB_STENCIL_CNTL: Register = at(0x8880);
pub const RB_STENCIL_BUFFER_INFO: Register = at(0x8881);
pub const RB_STENCIL_REF_CNTL: Register = at(0x8887);
pub const RB_STENCIL_MASK: Register = at(0x8888);
pub const RB_STENCIL_WRITE_MASK: Register = at(0x8889);
pub const RB_SAMPLE_COUNTER_CNTL: Register = at(0x8891);
pub const RB_RESOLVE_CNTL_1: Register = at(0x88d1);
pub const RB_RESOLVE_SYSTEM_BUFFER_INFO: Register = at(0x88d7);
pub const RB_RESOLVE_SYSTEM_BUFFER_BASE: Register = at(0x88d8);
pub const RB_RESOLVE_SYSTEM_BUFFER_PITCH: Register = at(0x88da);
pub const RB_RESOLVE_CLEAR_COLOR: Register = at(0x88df);
pub const RB_RESOLVE_OPERATION: Register = at(0x88e3);
pub const RB_CLEAR_TARGET: Register = at(0x88e4);
pub const RB_SAMPLE_COUNTER_BASE: Register = at(0x8927);
pub const RB_A2D_BLT_CNTL: Register = at(0x8c00);
pub const RB_A2D_PIXEL_CNTL: Register = at(0x8c01);
pub const RB_A2D_DEST_BUFFER_INFO: Register = at(0x8c17);
pub const RB_A2D_DEST_BUFFER_BASE: Register = at(0x8c18);
pub const RB_A2D_DEST_BUFFER_PITCH: Register = at(0x8c1a);
pub const RB_A2D_CLEAR_COLOR: Register = at(0x8c2c);

pub const VPC_RAST_CNTL: Register = moved([0x9108, 0x9108, 0x930e]);
pub const VPC_VARYING_INTERP_MODE: Register = moved([0x9200, 0x9200, 0x9240]);
pub const VPC_VARYING_REPLACE_MODE: Register = moved([0x9208, 0x9208, 0x9248]);
pub const VPC_VARYING_LM_TRANSFER_CNTL_DISABLE: Register = moved([0x9212, 0x9212, 0x9252]);
pub const VPC_SO_MAPPING_WPTR: Register = moved([0x9216, 0x9216, 0x9180]);
pub const VPC_SO_MAPPING_PORT: Register = moved([0x9217, 0x9217, 0x9181]);
pub const VPC_SO_QUERY_BASE: Register = moved([0x9218, 0x9218, 0x9182]);
pub const VPC_PS_CNTL: Register = moved([0x9304, 0x9304, 0x9303]);
pub const VPC_SO_CNTL: Register = moved([0x9305, 0x9305, 0x9304]);
pub const VPC_SO_OVERRIDE: Register = moved([0x9306, 0x9306, 0x9305]);
pub const VPC_RAST_STREAM_CNTL: Register = moved([0x9980, 0x9107, 0x930d]);
pub const PC_HS_PARAM_0: Register = moved([0x9800, 0x9800, 0x9b10]);
pub const PC_DS_PARAM: Register = moved([0x9802, 0x9802, 0x9b12]);
pub const PC_RESTART_INDEX: Register = moved([0x9803, 0x9803, 0x9b15]);
pub const PC_CNTL: Register = moved([0x9b00, 0x9b00, 0x9b01]);
pub const PC_GS_PARAM_0: Register = moved([0x9b05, 0x9b05, 0x9b13]);
pub const PC_STEREO_RENDERING_CNTL: Register = moved([0x9b07, 0x9b07, 0x9b09]);
pub const PC_STEREO_RENDERING_VIEWMASK: Register = moved([0x9b08, 0x9b08, 0x9b0d]);
pub const PC_TESS_BASE: Register = moved([0x9e08, 0x9810, 0x9816]);

pub const VFD_CNTL_0: Register = at(0xa000);
pub const VFD_CNTL_1: Register = at(0xa001);
pub const VFD_CNTL_2: Register = at(0xa002);
pub const VFD_CNTL_3: Register = at(0xa003);
pub const VFD_CNTL_5: Register = at(0xa005);
pub const VFD_MODE_CNTL: Register = at(0xa009);
pub const VFD_INDEX_OFFSET: Register = at(0xa00e);
pub const VFD_INSTANCE_START_OFFSET: Register = at(0xa00f);
pub const VFD_VERTEX_BUFFER: Register = at(0xa010);
pub const VFD_FETCH_INSTR: Register = at(0xa090);
pub const VFD_DEST_CNTL: Register = at(0xa0d0);

pub const SP_PS_OUTPUT_MASK: Register = at(0xa98b);
pub const SP_PS_OUTPUT_CNTL: Register = at(0xa98c);
pub const SP_PS_MRT_CNTL: Register = at(0xa98d);
pub const SP_PS_OUTPUT: Register = at(0xa98e);
pub const SP_PS_INITIAL_TEX_LOAD_CNTL: Register = at(0xa99e);
pub const SP_PS_INITIAL_TEX_LOAD: Register = at(0xa99f);
pub const SP_PS_INITIAL_TEX_INDEX: Register = at(0xa9a3);
pub const SP_PS_OUTPUT_CONST_CNTL: Register = at(0xaa02);
pub const SP_PS_OUTPUT_CONST_MASK: Register = at(0xaa03);
pub const SP_PS_WAVE_CNTL: Register = moved([0xb980, 0xa9c6, 0xa9c6]);
pub const SP_REG_PROG_ID: Register = moved([0xb983, 0xa9c8, 0xa9c8]);
pub const SP_CS_CNTL_1: Register = at(0xa9b1);
pub const SP_CS_NDRANGE_0: Register = moved([0xb990, 0xa9d4, 0xa9d4]);
/// `SP_CS_CONST_CONFIG_0` on a6xx.
pub const SP_CS_WIE_CNTL_0: Register = moved([0xb997, 0xa9c2, 0xa9c2]);
pub const SP_CS_BINDLESS_BASE: Register = at(0xa9e8);
pub const SP_CS_UAV_BASE: Register = moved([0xa9f2, 0xa9f8, 0xa9f8]);
pub const SP_MODE_CNTL: Register = at(0xab00);
pub const SP_GFX_BINDLESS_BASE: Register = moved([0xab10, 0xab0a, 0xab0a]);
pub const SP_GFX_UAV_BASE: Register = at(0xab1a);
/// From a7xx on.
pub const SP_SHARED_CONSTANT_GFX: Register = moved([0, 0xab40, 0xab30]);
pub const SP_NC_MODE_CNTL_2: Register = at(0xae04);

pub const TPL1_CS_BORDER_COLOR_BASE: Register = at(0xb180);
pub const TPL1_GFX_BORDER_COLOR_BASE: Register = at(0xb302);
pub const TPL1_A2D_SRC_TEXTURE_INFO: Register = moved([0xb4c0, 0xb2c0, 0xb2c0]);
pub const TPL1_A2D_SRC_TEXTURE_SIZE: Register = moved([0xb4c1, 0xb2c1, 0xb2c1]);
pub const TPL1_A2D_SRC_TEXTURE_BASE: Register = moved([0xb4c2, 0xb2c2, 0xb2c2]);
pub const TPL1_A2D_SRC_TEXTURE_PITCH: Register = moved([0xb4c4, 0xb2c4, 0xb2c4]);

/// From a7xx on.
pub const TPL1_A2D_BLT_CNTL: Register = at(0xb2d2);

/// The registers of one of the four `VPC_SO` buffers.
pub struct StreamOutRegisters {
    pub base: Register,
    pub size: Register,
    pub stride: Register,
    pub offset: Register,
    pub flush_base: Register,
}

pub fn stream_out(buffer: u32) -> StreamOutRegisters {
    let base = moved([0x921a, 0x921a, 0x9184]) + 7 * buffer;
    StreamOutRegisters {
        base,
        size: base + 2,
        stride: base + 3,
        offset: base + 4,
        flush_base: base + 5,
    }
}

/// The `SP_xS_*` registers of one stage.
pub struct StageRegisters {
    pub control: Register,
    /// The bit of `control` that asks for an early preamble.
    pub early_preamble_bit: u32,
    pub base: Register,
    pub instruction_size: Register,
    pub config: Register,
    pub private_memory: Register,
    pub samplers: Register,
    pub textures: Register,
}

pub fn stage(stage: Stage) -> StageRegisters {
    let (early_preamble_bit, offsets) = match stage {
        Stage::Vertex | Stage::Binning => {
            (21, [0xa800, 0xa81c, 0xa824, 0xa823, 0xa81e, 0xa8a0, 0xa8a8])
        }
        Stage::TessControl => (20, [0xa830, 0xa834, 0xa83c, 0xa83b, 0xa836, 0xa8a2, 0xa8aa]),
        Stage::TessEval => (20, [0xa840, 0xa85c, 0xa864, 0xa863, 0xa85e, 0xa8a4, 0xa8ac]),
        Stage::Geometry => (20, [0xa870, 0xa88d, 0xa895, 0xa894, 0xa88f, 0xa8a6, 0xa8ae]),
        Stage::Fragment => (28, [0xa980, 0xa983, 0xab05, 0xab04, 0xa985, 0xa9e0, 0xa9e4]),
        Stage::Compute => (23, [0xa9b0, 0xa9b4, 0xa9bc, 0xa9bb, 0xa9b6, 0xa9e2, 0xa9e6]),
    };
    let [
        control,
        base,
        instruction_size,
        config,
        private_memory,
        samplers,
        textures,
    ] = offsets.map(at);
    StageRegisters {
        control,
        early_preamble_bit,
        base,
        instruction_size,
        config,
        private_memory,
        samplers,
        textures,
    }
}

/// `SP_xS_CONST_CONFIG` of a stage.
pub fn const_config(stage: Stage) -> Register {
    match stage {
        Stage::Vertex | Stage::Binning => moved([0xb800, 0xa827, 0xa827]),
        Stage::TessControl => moved([0xb801, 0xa83f, 0xa83f]),
        Stage::TessEval => moved([0xb802, 0xa867, 0xa867]),
        Stage::Geometry => moved([0xb803, 0xa898, 0xa898]),
        Stage::Fragment => moved([0xbb10, 0xab03, 0xab03]),
        Stage::Compute => moved([0xb987, 0xa9cd, 0xa9cd]),
    }
}

/// The registers that describe the outputs of the last stage before the rasteriser.
pub struct OutputRegisters {
    /// `SP_xS_OUTPUT_CNTL`. Its 16 `SP_xS_OUTPUT` and 8 `SP_xS_VPC_DEST` registers follow it.
    pub control: Register,
    /// `VPC_xS_CNTL`.
    pub layout: Register,
    /// `VPC_xS_SIV_CNTL`.
    pub selectors: Register,
    /// `VPC_xS_CLIP_CULL_CNTL`.
    pub distance_locations: Register,
    /// `GRAS_CL_xS_CLIP_CULL_DISTANCE`.
    pub distances: Register,
}

pub fn outputs(last: Stage) -> OutputRegisters {
    let (control, place) = match last {
        Stage::Geometry => (0xa873, 1),
        Stage::TessEval => (0xa842, 2),
        _ => (0xa802, 0),
    };
    OutputRegisters {
        control: at(control),
        layout: moved([0x9301, 0x9301, 0x9300]) + place,
        selectors: moved([0x9104, 0x9104, 0x930a]) + place,
        distance_locations: moved([0x9101, 0x9101, 0x9307]) + place,
        // Here alone the evaluation shader comes before the geometry shader.
        distances: moved([0x8001, 0x8001, 0x8201]) + [0, 2, 1][place as usize],
    }
}
