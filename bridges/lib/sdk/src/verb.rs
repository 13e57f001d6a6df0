//! A verb: its declaration, joined to the function that handles it.

use adom_protocol::{Class, Fields, Reply, Result, VerbSpec};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Cx;

/// A handler whose types are erased. It decodes the arguments, and returns the call's future.
type ErasedHandler =
    dyn Fn(&VerbSpec, Cx, Fields) -> Result<BoxFuture<'static, Reply>> + Send + Sync;

/// One verb of a bridge.
pub struct Verb {
    pub(crate) spec: VerbSpec,
    handler: Box<ErasedHandler>,
    /// A function that decodes a call's arguments, only to see whether they fit.
    check_args: fn(&VerbSpec, Fields) -> Result<()>,
}

impl Verb {
    /// Joins a declaration to its handler, whose types give the verb's arguments and result.
    ///
    /// The doc comments of those types' fields become the verb's help. The handler's future is
    /// dropped if the call times out or is cancelled.
    ///
    /// ```
    /// use adom_bridge_sdk::{Class, Cx, Result, Verb, spec};
    /// use schemars::JsonSchema;
    /// use serde::{Deserialize, Serialize};
    ///
    /// #[derive(Deserialize, JsonSchema)]
    /// struct ConvertArgs {
    ///     /// The length to convert.
    ///     inches: f64,
    /// }
    ///
    /// #[derive(Serialize, JsonSchema)]
    /// struct ConvertResult {
    ///     /// The same length in millimetres.
    ///     millimetres: f64,
    /// }
    ///
    /// async fn convert(_cx: Cx, args: ConvertArgs) -> Result<ConvertResult> {
    ///     Ok(ConvertResult { millimetres: args.inches * 25.4 })
    /// }
    ///
    /// let declaration = spec("cad", "cad_convert", "Convert inches to millimetres.")
    ///     .class(Class::Observe)
    ///     .example(r#"{"inches":2}"#);
    /// let verb = Verb::new(declaration, convert);
    /// ```
    pub fn new<Args, Output, Call>(spec: VerbSpec, handler: fn(Cx, Args) -> Call) -> Self
    where
        Args: DeserializeOwned + JsonSchema + 'static,
        Output: Serialize + JsonSchema + 'static,
        Call: Future<Output = Result<Output>> + Send + 'static,
    {
        let erased = move |spec: &VerbSpec, cx, args| {
            let args = spec.decode(args)?;
            let call = handler(cx, args);
            Ok(call.map(Reply::from).boxed())
        };
        Self {
            spec: spec.typed::<Args, Output>(),
            handler: Box::new(erased),
            check_args: check_args::<Args>,
        }
    }

    /// Keeps the handler and changes the declaration, for example to give the verb another name or
    /// class.
    #[must_use]
    pub fn redeclared(self, change: impl FnOnce(VerbSpec) -> VerbSpec) -> Self {
        Self { spec: change(self.spec), ..self }
    }

    /// Fails unless the handler would accept these arguments.
    pub(crate) fn check_args(&self, args: Fields) -> Result<()> {
        (self.check_args)(&self.spec, args)
    }

    /// Decodes a call's arguments, and returns the future that handles the call.
    pub(crate) fn start(&self, cx: Cx, args: Fields) -> Result<BoxFuture<'static, Reply>> {
        (self.handler)(&self.spec, cx, args)
    }
}

fn check_args<Args: DeserializeOwned>(spec: &VerbSpec, args: Fields) -> Result<()> {
    spec.decode::<Args>(args)?;
    Ok(())
}

/// Starts the declaration of a verb. Its class is `app:<bridge>` until it is given another.
pub fn spec(bridge: &str, name: &str, summary: &str) -> VerbSpec {
    VerbSpec::new(bridge, name, summary).class(Class::App(bridge.to_owned()))
}
