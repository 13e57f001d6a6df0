//! The fuzz targets for what a peer sends over the link.

use std::path::{Component, Path};

use adom_link::frame::Frame;
use adom_protocol::conversation::Message;
use bytes::Bytes;

use crate::outcome::accept_any;

/// Decodes a record of frames, and checks that each frame survives being encoded again.
pub fn frames(input: &[u8]) {
    let mut record = Bytes::copy_from_slice(input);
    while let Ok(frame) = Frame::decode(&mut record) {
        let mut encoded = Vec::new();
        frame.encode(&mut encoded);
        let decoded_again = Frame::decode(&mut Bytes::from(encoded)).unwrap();
        assert_eq!(decoded_again, frame);

        if let Frame::Data { payload, .. } = frame {
            accept_any(Message::decode(payload));
        }
    }
}

/// Reads a stream of files, and checks that no name in it leads out of the destination folder.
pub fn file_stream(input: &[u8]) {
    let mut receiver = adom_transfer::Receiver::new(input);
    while let Ok(Some(item)) = receiver.next_item() {
        let name = item.name();
        let path = adom_transfer::path_under(Path::new(""), name);
        let stays_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
        assert!(stays_inside, "{name:?}");
    }
}
