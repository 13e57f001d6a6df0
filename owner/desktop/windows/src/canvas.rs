//! A bitmap in memory, which both GDI and this program can read and write.
//!
//! GDI is Windows's drawing library, and it draws through a handle called a device context.

use adom_log::LogError;
use windows::Win32::Foundation::E_INVALIDARG;
use windows::Win32::Graphics::Gdi::{
    BITMAPINFO, BITMAPINFOHEADER, CreateCompatibleDC, CreateDIBSection, DIB_RGB_COLORS, DeleteDC,
    GdiFlush, HBITMAP, HDC, HGDIOBJ, SelectObject,
};
use windows::core::{Owned, Result};

/// Each pixel has a byte of blue, green, red and alpha, in that order.
pub const BITS_PER_PIXEL: u8 = 32;
const BYTES_PER_PIXEL: usize = 4;

/// Returns how many bytes a picture takes, or fails for a size that GDI cannot express.
pub fn byte_length(width: u32, height: u32) -> Result<usize> {
    let is_valid_side = |length: u32| length.cast_signed() > 0;
    if !is_valid_side(width) || !is_valid_side(height) {
        return Err(E_INVALIDARG.into());
    }
    let row_length = (width as usize).checked_mul(BYTES_PER_PIXEL);
    let length = row_length.and_then(|row_length| row_length.checked_mul(height as usize));
    length.ok_or_else(|| E_INVALIDARG.into())
}

/// A top-down bitmap, selected into a device context of its own.
pub struct Canvas {
    context: HDC,
    /// The placeholder bitmap that the context came with.
    original_bitmap: HGDIOBJ,
    /// The bitmap's memory, which is valid for `length` bytes until `_bitmap` is dropped.
    pixels: *mut u8,
    length: usize,
    _bitmap: Owned<HBITMAP>,
}

impl Canvas {
    pub fn new(width: u32, height: u32) -> Result<Self> {
        let length = byte_length(width, height)?;
        let header = BITMAPINFOHEADER {
            biSize: size_of::<BITMAPINFOHEADER>() as u32,
            biWidth: width.cast_signed(),
            // A negative height puts the top row first.
            biHeight: -height.cast_signed(),
            biPlanes: 1,
            biBitCount: BITS_PER_PIXEL.into(),
            ..Default::default()
        };
        let format = BITMAPINFO { bmiHeader: header, ..Default::default() };

        let mut pixels = std::ptr::null_mut();
        // Without a file mapping, Windows allocates the bitmap's memory itself.
        let file_mapping = None;
        let mapping_offset = 0;
        // SAFETY: the pointers are to locals. The bitmap is new, so nothing else deletes it.
        let bitmap = unsafe {
            let handle = CreateDIBSection(
                None,
                &raw const format,
                DIB_RGB_COLORS,
                &raw mut pixels,
                file_mapping,
                mapping_offset,
            )?;
            Owned::new(handle)
        };
        // SAFETY: the call takes no handle.
        let context = unsafe { CreateCompatibleDC(None) };
        // SAFETY: the bitmap stays alive until `drop` has taken it out of the context again.
        let original_bitmap = unsafe { SelectObject(context, (*bitmap).into()) };
        Ok(Self {
            context,
            original_bitmap,
            pixels: pixels.cast(),
            length,
            _bitmap: bitmap,
        })
    }

    /// Returns the device context through which GDI draws on the canvas, or reads it.
    pub fn context(&self) -> HDC {
        self.context
    }

    /// Waits for GDI to finish drawing, and returns the pixels, row after row with no padding.
    pub fn pixels(&mut self) -> &mut [u8] {
        // SAFETY: the call takes no arguments.
        let is_drawn = unsafe { GdiFlush() };
        is_drawn.ok().or_debug("a drawing call failed");
        // SAFETY: the bitmap has this many bytes, which Windows has zeroed, and GDI is idle.
        unsafe { std::slice::from_raw_parts_mut(self.pixels, self.length) }
    }
}

impl Drop for Canvas {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and is not used again.
        let is_deleted = unsafe {
            SelectObject(self.context, self.original_bitmap);
            DeleteDC(self.context)
        };
        is_deleted.ok().or_debug("cannot delete a device context");
    }
}
