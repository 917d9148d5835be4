//! Drawing a shot into a texture. It knows no model and no window.

mod shot;

use eframe::wgpu::util::DeviceExt;
use eframe::wgpu::{self, TextureFormat, TextureUsages};
use shot::Capsule;
pub use shot::{Composer, Shot};

const COLOR: TextureFormat = TextureFormat::Rgba8Unorm;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;

pub struct Target {
    pub size: [u32; 2],
    pub color: wgpu::TextureView,
    depth: wgpu::TextureView,
}

pub struct Renderer {
    device: wgpu::Device,
    queue: wgpu::Queue,
    layout: wgpu::BindGroupLayout,
    backdrop: wgpu::RenderPipeline,
    shadows: wgpu::RenderPipeline,
    solids: wgpu::RenderPipeline,
    ribbons: wgpu::RenderPipeline,
}

impl Renderer {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let module = device.create_shader_module(wgpu::include_wgsl!("shapes.wgsl"));
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &[wgpu::BindGroupLayoutEntry {
                binding: 0,
                visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
                ty: wgpu::BindingType::Buffer {
                    ty: wgpu::BufferBindingType::Uniform,
                    has_dynamic_offset: false,
                    min_binding_size: None,
                },
                count: None,
            }],
        });
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        });
        let capsules = [Some(wgpu::VertexBufferLayout {
            array_stride: size_of::<Capsule>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Unorm8x4],
        })];
        let pipeline = |vertex, fragment, buffers, writes_depth| {
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(fragment),
                layout: Some(&pipeline_layout),
                vertex: wgpu::VertexState {
                    module: &module,
                    entry_point: Some(vertex),
                    buffers,
                    compilation_options: Default::default(),
                },
                primitive: wgpu::PrimitiveState {
                    topology: wgpu::PrimitiveTopology::TriangleStrip,
                    ..Default::default()
                },
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: DEPTH,
                    depth_write_enabled: Some(writes_depth),
                    depth_compare: Some(wgpu::CompareFunction::LessEqual),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: Default::default(),
                fragment: Some(wgpu::FragmentState {
                    module: &module,
                    entry_point: Some(fragment),
                    targets: &[Some(wgpu::ColorTargetState {
                        format: COLOR,
                        blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
                        write_mask: wgpu::ColorWrites::ALL,
                    })],
                    compilation_options: Default::default(),
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        Self {
            backdrop: pipeline("whole_screen", "backdrop", &[], false),
            shadows: pipeline("blot", "shadow", &capsules, false),
            solids: pipeline("card", "solid", &capsules, true),
            ribbons: pipeline("card", "ribbon", &capsules, false),
            device: device.clone(),
            queue: queue.clone(),
            layout,
        }
    }

    /// The size nearest to this one that a target can have.
    pub fn fit(&self, size: [u32; 2]) -> [u32; 2] {
        size.map(|length| length.clamp(1, self.device.limits().max_texture_dimension_2d))
    }

    pub fn target(&self, size: [u32; 2]) -> Target {
        let texture = |format, usage| {
            let descriptor = wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: TextureUsages::RENDER_ATTACHMENT | usage,
                view_formats: &[],
            };
            self.device.create_texture(&descriptor).create_view(&Default::default())
        };
        Target {
            size,
            color: texture(COLOR, TextureUsages::TEXTURE_BINDING),
            depth: texture(DEPTH, TextureUsages::empty()),
        }
    }

    pub fn draw(&self, shot: &Shot, target: &Target) {
        let buffer = |contents, usage| {
            self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
        };
        let view = buffer(bytemuck::cast_slice(&shot.view), wgpu::BufferUsages::UNIFORM);
        let bindings = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.layout,
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: view.as_entire_binding() }],
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.color,
                resolve_target: None,
                ops: Default::default(),
                depth_slice: None,
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &target.depth,
                depth_ops: Some(wgpu::Operations {
                    load: wgpu::LoadOp::Clear(1.0),
                    store: wgpu::StoreOp::Discard,
                }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &bindings, &[]);
        pass.set_pipeline(&self.backdrop);
        pass.draw(0..4, 0..1);
        for (pipeline, capsules) in
            [(&self.shadows, &shot.shadows), (&self.solids, &shot.solids), (&self.ribbons, &shot.ribbons)]
        {
            if !capsules.is_empty() {
                pass.set_pipeline(pipeline);
                pass.set_vertex_buffer(
                    0,
                    buffer(bytemuck::cast_slice(capsules), wgpu::BufferUsages::VERTEX).slice(..),
                );
                pass.draw(0..4, 0..capsules.len() as u32);
            }
        }
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }
}
