//! The graphics card's programs.

use eframe::wgpu::{self, CompareFunction, PrimitiveTopology, RenderPipeline, TextureFormat};

use super::draw_list::{Capsule, Corner};

pub const COLOR: TextureFormat = TextureFormat::Rgba8Unorm;
pub const DEPTH: TextureFormat = TextureFormat::Depth32Float;

pub struct Pipelines {
    pub backdrop: RenderPipeline,
    pub shadows: RenderPipeline,
    pub surface_shadows: RenderPipeline,
    pub shadow_map: RenderPipeline,
    pub surfaces: RenderPipeline,
    pub solids: RenderPipeline,
    pub ribbons: RenderPipeline,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device, layouts: &[wgpu::BindGroupLayout; 2], samples: u32) -> Self {
        let module = device.create_shader_module(wgpu::include_wgsl!("shapes.wgsl"));
        // Only the surfaces read the map of shadows.
        let [plain, shadowed] = [1, 2].map(|count| {
            device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label: None,
                bind_group_layouts: &layouts.each_ref().map(Some)[..count],
                immediate_size: 0,
            })
        });
        let capsules = [Some(wgpu::VertexBufferLayout {
            array_stride: size_of::<Capsule>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Unorm8x4],
        })];
        let corners = [Some(wgpu::VertexBufferLayout {
            array_stride: size_of::<Corner>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![
                0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Unorm8x4
            ],
        })];
        let (cards, triangles) = (
            (&capsules[..], PrimitiveTopology::TriangleStrip),
            (&corners[..], PrimitiveTopology::TriangleList),
        );
        let pipeline = |vertex, fragment: Option<&str>, (buffers, topology), writes_depth| {
            let targets = [Some(wgpu::ColorTargetState {
                format: COLOR,
                blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
                write_mask: wgpu::ColorWrites::ALL,
            })];
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(vertex),
                layout: Some(if fragment == Some("weave") {
                    &shadowed
                } else {
                    &plain
                }),
                vertex: wgpu::VertexState {
                    module: &module,
                    entry_point: Some(vertex),
                    buffers,
                    compilation_options: Default::default(),
                },
                primitive: wgpu::PrimitiveState {
                    topology,
                    ..Default::default()
                },
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: DEPTH,
                    depth_write_enabled: Some(writes_depth),
                    depth_compare: Some(CompareFunction::Less),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: wgpu::MultisampleState {
                    count: fragment.map_or(1, |_| samples),
                    ..Default::default()
                },
                fragment: fragment.map(|name| wgpu::FragmentState {
                    module: &module,
                    entry_point: Some(name),
                    targets: &targets,
                    compilation_options: Default::default(),
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        Self {
            backdrop: pipeline(
                "whole_screen",
                Some("backdrop"),
                (&[][..], PrimitiveTopology::TriangleStrip),
                false,
            ),
            shadows: pipeline("shadow_quad", Some("shadow"), cards, false),
            surface_shadows: pipeline("flattened", Some("shade"), triangles, true),
            shadow_map: pipeline("seen_from_the_light", None, triangles, true),
            surfaces: pipeline("fabric", Some("weave"), triangles, true),
            solids: pipeline("card", Some("solid"), cards, true),
            ribbons: pipeline("card", Some("ribbon"), cards, false),
        }
    }
}
