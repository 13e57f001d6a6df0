//! Turns the compositor's callbacks into a queue of values.
//!
//! wayland-client delivers each event to a trait method. Queueing them instead lets the code that
//! sends a request also read its answer, from top to bottom.

use std::collections::VecDeque;

use wayland_client::protocol::{
    wl_buffer::WlBuffer, wl_callback::WlCallback, wl_keyboard::WlKeyboard, wl_output::WlOutput,
    wl_registry::WlRegistry, wl_seat::WlSeat, wl_shm::WlShm, wl_shm_pool::WlShmPool,
};
use wayland_client::{
    Connection, Dispatch, Proxy, QueueHandle, delegate_noop, event_created_child,
};
use wayland_protocols::xdg::xdg_output::zv1::client::{
    zxdg_output_manager_v1::ZxdgOutputManagerV1, zxdg_output_v1::ZxdgOutputV1,
};
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::{
    zwp_virtual_keyboard_manager_v1::ZwpVirtualKeyboardManagerV1,
    zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1,
};
use wayland_protocols_wlr::data_control::v1::client::{
    zwlr_data_control_device_v1::{EVT_DATA_OFFER_OPCODE, ZwlrDataControlDeviceV1},
    zwlr_data_control_manager_v1::ZwlrDataControlManagerV1,
    zwlr_data_control_offer_v1::ZwlrDataControlOfferV1,
    zwlr_data_control_source_v1::ZwlrDataControlSourceV1,
};
use wayland_protocols_wlr::screencopy::v1::client::{
    zwlr_screencopy_frame_v1::ZwlrScreencopyFrameV1,
    zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1,
};
use wayland_protocols_wlr::virtual_pointer::v1::client::{
    zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1,
    zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1,
};

/// The events that have arrived and have not been read, oldest first.
#[derive(Default)]
pub struct Inbox(pub VecDeque<Event>);

/// Defines [`Event`] with a variant for each `Variant(Interface)`, and makes [`Inbox`] queue those
/// events.
///
/// If one of an interface's events creates an object, that event and the object's type follow the
/// interface in braces.
macro_rules! define_events {
    ($($variant:ident($interface:ty) $({ $($created_objects:tt)* })?,)*) => {
        /// An event from the compositor. Each variant holds the sending object, and then the event.
        #[expect(dead_code, reason = "every event names its sender, which not every reader needs")]
        pub enum Event {
            $($variant($interface, <$interface as Proxy>::Event),)*
        }

        $(impl Dispatch<$interface, ()> for Inbox {
            fn event(
                inbox: &mut Self,
                sender: &$interface,
                event: <$interface as Proxy>::Event,
                _: &(),
                _: &Connection,
                _: &QueueHandle<Self>,
            ) {
                inbox.0.push_back(Event::$variant(sender.clone(), event));
            }

            $(event_created_child!(Inbox, $interface, [$($created_objects)*]);)?
        })*
    };
}

define_events! {
    Registry(WlRegistry),
    Callback(WlCallback),
    Seat(WlSeat),
    Keyboard(WlKeyboard),
    Output(WlOutput),
    LogicalOutput(ZxdgOutputV1),
    Screencopy(ZwlrScreencopyFrameV1),
    Clipboard(ZwlrDataControlDeviceV1) { EVT_DATA_OFFER_OPCODE => (ZwlrDataControlOfferV1, ()) },
    Offer(ZwlrDataControlOfferV1),
    Source(ZwlrDataControlSourceV1),
}

// These interfaces have no events that matter here.
delegate_noop!(Inbox: ignore WlBuffer);
delegate_noop!(Inbox: ignore WlShm);
delegate_noop!(Inbox: ignore WlShmPool);
delegate_noop!(Inbox: ignore ZwlrDataControlManagerV1);
delegate_noop!(Inbox: ignore ZwlrScreencopyManagerV1);
delegate_noop!(Inbox: ignore ZwlrVirtualPointerManagerV1);
delegate_noop!(Inbox: ignore ZwlrVirtualPointerV1);
delegate_noop!(Inbox: ignore ZwpVirtualKeyboardManagerV1);
delegate_noop!(Inbox: ignore ZwpVirtualKeyboardV1);
delegate_noop!(Inbox: ignore ZxdgOutputManagerV1);
