pub struct W;
impl W {
    pub fn name(&self) -> Option<&str> {
        None
    }
    pub fn text(&self) -> &str {
        ""
    }
    pub fn is_finished(&self) -> bool {
        true
    }
}
pub fn written_calls(_: &crate::Parser, _: &str) -> Vec<W> {
    vec![]
}
