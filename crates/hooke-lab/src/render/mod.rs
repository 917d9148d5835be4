//! Rendering a draw list into a texture. It knows no model and no window.

mod draw_list;
#[cfg(not(target_family = "wasm"))]
mod offscreen;
mod pipelines;
mod shadow_map;

use std::cell::OnceCell;

pub use draw_list::{DrawList, DrawListBuilder, DrawnMember};
use eframe::wgpu::util::DeviceExt;
use eframe::wgpu::{self, TextureUsages};
#[cfg(not(target_family = "wasm"))]
pub use offscreen::Offscreen;
use pipelines::{COLOR, DEPTH, Pipelines};
use shadow_map::ShadowMap;

/// Capsules smooth their own edges, so only a draw list with surfaces pays for so many samples in a
/// pixel.
const SAMPLES: u32 = 4;

pub struct Target {
    pub size: [u32; 2],
    pub color: wgpu::TextureView,
    depth: wgpu::TextureView,
    /// The colour and the depth, with several samples.
    fine: OnceCell<[wgpu::TextureView; 2]>,
}

pub struct Renderer {
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// For the view, and for the map of shadows.
    layouts: [wgpu::BindGroupLayout; 2],
    shadow_map: OnceCell<ShadowMap>,
    /// For one sample, and for several.
    pipelines: [OnceCell<Pipelines>; 2],
}

impl Renderer {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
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
        Self {
            device: device.clone(),
            queue: queue.clone(),
            layouts: [layout, ShadowMap::layout(device)],
            shadow_map: OnceCell::new(),
            pipelines: Default::default(),
        }
    }

    /// The size nearest to this one that a target can have.
    pub fn fit(&self, size: [u32; 2]) -> [u32; 2] {
        size.map(|length| length.clamp(1, self.device.limits().max_texture_dimension_2d))
    }

    fn most_in_a_buffer<T>(&self) -> usize {
        self.device.limits().max_buffer_size.min(u32::MAX.into()) as usize / size_of::<T>()
    }

    fn texture(
        &self,
        [width, height]: [u32; 2],
        format: wgpu::TextureFormat,
        samples: u32,
    ) -> wgpu::TextureView {
        let is_shown = format == COLOR && samples == 1;
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                width,
                height,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: samples,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::RENDER_ATTACHMENT
                | if is_shown {
                    TextureUsages::TEXTURE_BINDING
                } else {
                    TextureUsages::empty()
                },
            view_formats: &[],
        };
        self.device
            .create_texture(&descriptor)
            .create_view(&Default::default())
    }

    pub fn target(&self, size: [u32; 2]) -> Target {
        Target {
            size,
            color: self.texture(size, COLOR, 1),
            depth: self.texture(size, DEPTH, 1),
            fine: OnceCell::new(),
        }
    }

    pub fn draw(&self, list: &DrawList, target: &Target) {
        // Only a race of the largest cloths has more corners, and shows its first.
        let corners = &list.corners[..list
            .corners
            .len()
            .min(self.most_in_a_buffer::<draw_list::Corner>())];
        let is_whole =
            |triangle: &&[u32; 3]| triangle.iter().all(|&k| (k as usize) < corners.len());
        let triangles = &list.triangles[..list.triangles.iter().take_while(is_whole).count()];
        let has_surfaces = !triangles.is_empty();
        let samples = if has_surfaces { SAMPLES } else { 1 };
        let pipelines = self.pipelines[usize::from(has_surfaces)]
            .get_or_init(|| Pipelines::new(&self.device, &self.layouts, samples));
        let [color, depth] = match has_surfaces {
            true => target
                .fine
                .get_or_init(|| {
                    [COLOR, DEPTH].map(|format| self.texture(target.size, format, samples))
                })
                .each_ref(),
            false => [&target.color, &target.depth],
        };
        let buffer = |contents: &[u8], usage| {
            self.device
                .create_buffer_init(&wgpu::util::BufferInitDescriptor {
                    label: None,
                    contents,
                    usage,
                })
        };
        let view = buffer(
            bytemuck::cast_slice(&[&list.view[..], &list.light].concat()),
            wgpu::BufferUsages::UNIFORM,
        );
        let bindings = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.layouts[0],
            entries: &[wgpu::BindGroupEntry {
                binding: 0,
                resource: view.as_entire_binding(),
            }],
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let batches = triangles.chunks(self.most_in_a_buffer::<[u32; 3]>());
        let batches: Vec<_> = batches
            .map(|batch| buffer(bytemuck::cast_slice(batch), wgpu::BufferUsages::INDEX))
            .collect();
        let corners =
            has_surfaces.then(|| buffer(bytemuck::cast_slice(corners), wgpu::BufferUsages::VERTEX));
        let draw_surfaces = |pass: &mut wgpu::RenderPass, pipeline| {
            pass.set_pipeline(pipeline);
            for (corners, batch) in corners
                .iter()
                .flat_map(|own| std::iter::repeat(own).zip(&batches))
            {
                pass.set_vertex_buffer(0, corners.slice(..));
                pass.set_index_buffer(batch.slice(..), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(0..(batch.size() / 4) as u32, 0, 0..1);
            }
        };
        let shadow_map = has_surfaces.then(|| {
            let map =
                (self.shadow_map).get_or_init(|| ShadowMap::new(&self.device, &self.layouts[1]));
            let mut pass = map.begin(&mut encoder);
            pass.set_bind_group(0, &bindings, &[]);
            draw_surfaces(&mut pass, &pipelines.shadow_map);
            map
        });
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: color,
                resolve_target: has_surfaces.then_some(&target.color),
                ops: Default::default(),
                depth_slice: None,
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: depth,
                depth_ops: Some(wgpu::Operations {
                    load: wgpu::LoadOp::Clear(1.0),
                    store: wgpu::StoreOp::Discard,
                }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &bindings, &[]);
        pass.set_pipeline(&pipelines.backdrop);
        pass.draw(0..4, 0..1);
        let draw_capsules = |pass: &mut wgpu::RenderPass,
                             pipeline,
                             capsules: &[draw_list::Capsule]| {
            for capsules in capsules.chunks(self.most_in_a_buffer::<draw_list::Capsule>()) {
                pass.set_pipeline(pipeline);
                pass.set_vertex_buffer(
                    0,
                    buffer(bytemuck::cast_slice(capsules), wgpu::BufferUsages::VERTEX).slice(..),
                );
                pass.draw(0..4, 0..capsules.len() as u32);
            }
        };
        draw_capsules(&mut pass, &pipelines.shadows, &list.shadows);
        if let Some(map) = shadow_map {
            draw_surfaces(&mut pass, &pipelines.surface_shadows);
            pass.set_bind_group(1, &map.bindings, &[]);
            draw_surfaces(&mut pass, &pipelines.surfaces);
        }
        draw_capsules(&mut pass, &pipelines.solids, &list.solids);
        draw_capsules(&mut pass, &pipelines.ribbons, &list.ribbons);
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }
}
