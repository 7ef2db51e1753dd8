//! Writes text into a fixed buffer in a `const fn`, and counts what does not fit.

use super::form::each;

pub(super) struct ConstWriter<'b> {
    buffer: &'b mut [u8],
    pub length: usize,
    /// Whether the last thing written was a sentence with its full stop.
    pub after_sentence: bool,
}

impl<'b> ConstWriter<'b> {
    pub const fn new(buffer: &'b mut [u8]) -> ConstWriter<'b> {
        ConstWriter { buffer, length: 0, after_sentence: false }
    }

    const fn byte(&mut self, byte: u8) {
        if self.length < self.buffer.len() {
            self.buffer[self.length] = byte;
        }
        self.length += 1;
    }

    pub const fn text(&mut self, text: &str) {
        if self.length + text.len() <= self.buffer.len() {
            self.buffer.split_at_mut(self.length).1.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        }
        self.length += text.len();
        self.after_sentence = false;
    }

    /// Keeps `text` inside its comment: each run of line breaks and the space around it becomes one space.
    pub const fn one_line(&mut self, text: &str) {
        let mut broken = false;
        each!(byte in text.trim_ascii().as_bytes() => {
            if *byte < b' ' || (broken && *byte == b' ') {
                broken = true;
                continue;
            }
            if broken {
                self.byte(b' ');
            }
            broken = false;
            self.byte(*byte);
        });
    }

    pub const fn description(&mut self, text: &str) {
        self.one_line(text);
        self.after_sentence = matches!(text.trim_ascii().as_bytes(), [.., b'.']);
    }

    pub const fn quoted(&mut self, text: &str) {
        self.byte(b'"');
        each!(byte in text.as_bytes() => match *byte {
            b'"' => self.text("\\\""),
            b'\\' => self.text("\\\\"),
            control @ ..b' ' => {
                self.text(if control < 16 { "\\u000" } else { "\\u001" });
                self.byte(b"0123456789abcdef"[control as usize % 16]);
            }
            other => self.byte(other),
        });
        self.byte(b'"');
    }

    pub const fn number(&mut self, number: usize) {
        if number >= 10 {
            self.number(number / 10);
        }
        self.byte(b'0' + (number % 10) as u8);
    }
}
