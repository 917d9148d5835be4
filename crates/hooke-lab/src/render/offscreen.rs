//! Drawing a frame of the interface into memory.

use eframe::egui::{Context, FullOutput};
use eframe::egui_wgpu::{
    RenderState, RendererOptions, ScreenDescriptor, WgpuConfiguration, WgpuSetup,
    WgpuSetupCreateNew,
};
use eframe::wgpu::{self, BufferUsages, TextureUsages};

pub struct Offscreen {
    state: RenderState,
    texture: wgpu::Texture,
    /// Its rows are padded, as the copy needs.
    buffer: wgpu::Buffer,
    row_bytes: u32,
}

impl Offscreen {
    pub fn connect() -> Result<RenderState, String> {
        let wgpu_setup = WgpuSetup::CreateNew(WgpuSetupCreateNew::without_display_handle());
        let instance = pollster::block_on(wgpu_setup.new_instance());
        // Dithering would make every pixel of a GIF change from frame to frame.
        let options = RendererOptions {
            dithering: false,
            ..RendererOptions::default()
        };
        let configuration = WgpuConfiguration {
            wgpu_setup,
            ..Default::default()
        };
        pollster::block_on(RenderState::create(
            &configuration,
            &instance,
            None,
            options,
        ))
        .map_err(|error| error.to_string())
    }

    pub fn new(state: RenderState, [width, height]: [u32; 2]) -> Self {
        let texture = state.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                width,
                height,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: state.target_format,
            usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        let row_bytes = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = state.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(row_bytes) * u64::from(height),
            usage: BufferUsages::COPY_DST | BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        Self {
            state,
            texture,
            buffer,
            row_bytes,
        }
    }

    /// Returns rows of red, green, blue and alpha.
    pub fn draw(&self, context: &Context, mut output: FullOutput) -> Result<Vec<u8>, String> {
        let (RenderState { device, queue, .. }, size) = (&self.state, self.texture.size());
        let mut renderer = self.state.renderer.write();
        for (id, images) in output.textures_delta.set.drain() {
            images
                .iter()
                .for_each(|image| renderer.update_texture(device, queue, id, image));
        }
        let screen = ScreenDescriptor {
            size_in_pixels: [size.width, size.height],
            pixels_per_point: output.pixels_per_point,
        };
        let (meshes, mut encoder) = (
            context.tessellate(output.shapes, screen.pixels_per_point),
            device.create_command_encoder(&Default::default()),
        );
        let uploads = renderer.update_buffers(device, queue, &mut encoder, &meshes, &screen);
        let view = &self.texture.create_view(&Default::default());
        let attachment = wgpu::RenderPassColorAttachment {
            view,
            resolve_target: None,
            ops: Default::default(),
            depth_slice: None,
        };
        let pass = wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        };
        renderer.render(
            &mut encoder.begin_render_pass(&pass).forget_lifetime(),
            &meshes,
            &screen,
        );
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(self.row_bytes),
            ..Default::default()
        };
        encoder.copy_texture_to_buffer(
            self.texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo {
                buffer: &self.buffer,
                layout,
            },
            size,
        );
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
        output
            .textures_delta
            .free
            .drain()
            .for_each(|id| renderer.free_texture(&id));
        self.buffer.map_async(wgpu::MapMode::Read, .., drop);
        device
            .poll(wgpu::PollType::wait_indefinitely())
            .map_err(|error| error.to_string())?;
        let mapped = self
            .buffer
            .get_mapped_range(..)
            .map_err(|error| error.to_string())?;
        let pixels = mapped
            .chunks(self.row_bytes as usize)
            .map(|row| &row[..4 * size.width as usize])
            .collect::<Vec<_>>()
            .concat();
        drop(mapped);
        self.buffer.unmap();
        Ok(pixels)
    }
}
