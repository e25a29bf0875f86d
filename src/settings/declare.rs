//! The macro that declares settings.

/// Declares a file's settings, and the list `KEYS` of them all. Error messages, the settings
/// reference and the schema follow from this one definition.
///
/// ```
/// flitsim::keys! {
///     /// Routers on the spiral.
///     TURNS: u32 = "topology.turns", default "8", range 1..=1000;
/// }
/// assert_eq!(KEYS[0].name, "topology.turns");
/// ```
#[macro_export]
macro_rules! keys {
    (@option) => { None };
    (@option $value:expr) => { Some($value) };
    ($($(#[doc = $doc:literal])+ $visibility:vis $key:ident: $type:ty = $name:literal
        $(, default $default:literal)? $(, range $low:literal ..= $high:expr)?;)+) => {
        $($(#[doc = $doc])+
        $visibility const $key: $crate::settings::Key<$type> =
            $crate::settings::Key::new($crate::settings::KeyInfo {
                name: $name,
                doc: concat!($($doc),+).trim_ascii(),
                default: $crate::keys!(@option $($default)?),
                range: $crate::keys!(@option $($low as f64..=$high as f64)?),
                schema: <$type as $crate::settings::Typed>::schema,
            });)+
        pub(crate) const KEYS: &[$crate::settings::KeyInfo] = &[$($key.info),+];
    };
}
