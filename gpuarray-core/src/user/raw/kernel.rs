//! Whole kernels, written by hand.

use std::fmt;
use std::sync::Arc;

use super::check_device;
use crate::array::Arg;
use crate::backend::{Argument, Grid, KernelInfo, Vocabulary};
use crate::device::Device;
use crate::error::{Result, bail, error};
use crate::kernels::raw_text;
use crate::runtime::RawSource;
use crate::user::signature::{Slot, bind, check_names};
use crate::user::{Arguments, ArrayType, Parameter, Role};

/// The group size of a launch by a count of threads, where the kernel allows it.
const USUAL_GROUP_SIZE: usize = 256;
const POINTER_BYTES: usize = 8;

/// The text of a [`RawKernel`], and its language. Any `&str` converts to it, as CLUDA.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    text: &'a str,
    /// The one backend that takes it.
    backend: Option<&'static str>,
}

impl<'a> Source<'a> {
    /// CUDA C++ for NVRTC, whose kernel is `extern "C"`. It gets CLUDA only if it includes it.
    pub fn cuda(text: &'a str) -> Self {
        Self { text, backend: Some("cuda") }
    }

    /// OpenCL C. It gets CLUDA only if it includes it.
    pub fn opencl(text: &'a str) -> Self {
        Self { text, backend: Some("opencl") }
    }
}

impl<'a, S: AsRef<str> + ?Sized> From<&'a S> for Source<'a> {
    fn from(text: &'a S) -> Self {
        Self { text: text.as_ref(), backend: None }
    }
}

/// A hand-written kernel, compiled for one CUDA or OpenCL device.
///
/// **An array arrives as a pointer to the start of its buffer**, even if it is a view. Pass its
/// [`byte_offset`](crate::Array::byte_offset), and any extents and strides that the kernel needs,
/// as scalars: `ga_size` is `U64`, and `ga_ssize` is `I64`. Arrays that share storage arrive as the
/// same pointer. An output keeps the elements that the kernel does not write.
///
/// ```no_run
/// use gpuarray::DType::{F32, U64};
/// use gpuarray::kernel::{Parameter, RawKernel};
/// let source = "
///     KERNEL void twice(GLOBAL_MEM float *x, ga_size offset, ga_size n) {
///       x = (GLOBAL_MEM float *)((GLOBAL_MEM char *)x + offset);
///       ga_size i = (ga_size)GID_0 * LDIM_0 + LID_0;
///       if (i < n) x[i] *= 2;
///     }";
/// let parameters =
///     [Parameter::in_out("x", F32), Parameter::scalar("offset", U64), Parameter::scalar("n", U64)];
/// let gpu = gpuarray::default_device()?;
/// let twice = RawKernel::new(gpu, source, "twice", parameters)?;
/// let x = gpu.from_slice(&[1.0f32, 2.0, 3.0])?;
/// let tail = x.index(gpuarray::s![1..])?;
/// // SAFETY: `tail` is contiguous, and the kernel stays within its elements.
/// unsafe { twice.launch(tail.size(), (&tail, tail.byte_offset(), tail.size())) }?;
/// assert_eq!(x.to_vec::<f32>()?, [1.0, 4.0, 6.0]);
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[derive(Clone)]
pub struct RawKernel {
    device: Device,
    source: Arc<RawSource>,
    parameters: Vec<Parameter>,
    info: KernelInfo,
}

impl RawKernel {
    /// Compiles the kernel called `name`, unless a cache has it. `parameters` mirror the kernel's
    /// own, without any `GA_DECL_SHARED_PARAM`.
    ///
    /// # Errors
    /// [`ErrorKind::Compile`](crate::ErrorKind::Compile) with the compiler's messages, which count
    /// lines as in `source`. [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported) on the CPU,
    /// and for another backend's native source.
    pub fn new<'a>(
        device: Device,
        source: impl Into<Source<'a>>,
        name: &str,
        parameters: impl IntoIterator<Item = Parameter>,
    ) -> Result<Self> {
        Self::compile(device, source.into(), name, parameters.into_iter().collect())
            .map_err(|error| error.during(format_args!("raw kernel `{name}`")))
    }

    fn compile(
        device: Device,
        source: Source,
        name: &str,
        mut parameters: Vec<Parameter>,
    ) -> Result<Self> {
        super::check_no_generator(&parameters)?;
        check_device(device, &parameters)?;
        if let Some(backend) = source.backend.filter(|&backend| backend != device.info().backend) {
            bail!(
                Unsupported,
                "{device} cannot compile source for the {backend} backend; CLUDA runs on both"
            );
        }
        check_names([name].into_iter())?;
        check_names(parameters.iter().map(Parameter::name))?;
        for Parameter { name, array_type, .. } in &mut parameters {
            let here = array_type.meet(&ArrayType::from(array_type.dtype).on(device));
            *array_type =
                here.ok_or_else(|| error!(Device, "`{name}` is {array_type}, not on {device}"))?;
        }
        let bytes =
            parameters.iter().map(bytes_of).fold(0, |end: usize, n| end.next_multiple_of(n) + n);
        let most = device.info().max_argument_bytes;
        if bytes > most {
            bail!(Value, "the parameters take {bytes} bytes, and the limit on {device} is {most}");
        }
        let (text, needs_prelude) = raw_text(source.text, source.backend.is_none());
        let source = RawSource::new(needs_prelude.then_some(Vocabulary::Whole), text, name);
        let info = device.lock().with_memory(|engine| engine.executor.inspect_raw(&source))?;
        info.parameter_bytes.iter().try_for_each(|sizes| check_sizes(&parameters, sizes))?;
        Ok(Self { device, source: source.into(), parameters, info })
    }

    /// The device that it was compiled for.
    pub fn device(&self) -> Device {
        self.device
    }

    /// The parameters, in the order of a launch's arguments.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// Its largest group size and preferred multiple, and the local memory that it declares.
    pub fn info(&self) -> &KernelInfo {
        &self.info
    }

    /// The grid that [`launch`](Self::launch) uses: one axis, with `n` threads or a few more.
    pub fn grid_for(&self, n: usize) -> Grid {
        let device = self.device.info();
        let most = self.info.max_group_size.min(device.max_group_shape[0]).max(1);
        let multiple = self.info.preferred_group_multiple.clamp(1, most);
        let needed = n.div_ceil(device.max_groups[0].max(1));
        let wanted = n.clamp(1, USUAL_GROUP_SIZE).max(needed).min(most);
        let threads = wanted.next_multiple_of(multiple).min(most);
        Grid::new([n.div_ceil(threads)], [threads])
    }

    /// Queues the kernel on at least `n` threads along axis 0. It must ignore those beyond `n`.
    ///
    /// # Errors
    /// As for [`launch_on`](Self::launch_on).
    ///
    /// # Safety
    /// As for [`launch_on`](Self::launch_on).
    pub unsafe fn launch<'a>(&self, n: usize, arguments: impl Into<Arguments<'a>>) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.launch_on(self.grid_for(n), arguments) }
    }

    /// Queues the kernel on `grid`. Deferred arrays that read its outputs keep their old values.
    ///
    /// # Errors
    /// If an argument does not fit its parameter, or the grid exceeds a limit of the device or the
    /// kernel. Nothing is then written.
    ///
    /// # Safety
    /// The kernel's parameters must be those declared. It must end, do nothing that its language
    /// leaves undefined, stay within its arrays' storage, and write only the storage of arrays that
    /// are declared as written.
    pub unsafe fn launch_on<'a>(
        &self,
        grid: Grid,
        arguments: impl Into<Arguments<'a>>,
    ) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.queue(grid, &arguments.into()) }
            .map_err(|error| error.during(format_args!("raw kernel `{}`", self.source.entry)))
    }

    /// # Safety
    /// As for [`launch_on`](Self::launch_on).
    unsafe fn queue(&self, grid: Grid, arguments: &Arguments) -> Result<()> {
        // `bind` looks for the device among the parameters.
        let slots = match self.parameters.is_empty() && arguments.operands.is_empty() {
            true => Vec::new(),
            false => bind(&self.parameters, arguments, true)?.1,
        };
        grid.check(self.device.info(), self.info.local_memory)?;
        if grid.groups().contains(&0) {
            return Ok(());
        }
        let cell =
            |slot: &Slot| Some((slot.target.or(slot.array())?.cell(), slot.target.is_some()));
        let cells: Vec<_> = slots.iter().filter_map(cell).collect();
        let mut engine = self.device.lock();
        let buffers = engine.lend(&cells)?;
        let mut buffers = buffers.iter();
        let arguments = slots.iter().map(|slot| match &slot.value {
            Some(Arg::Scalar(number)) => Argument::Bytes(number.bytes()),
            _ => Argument::Buffer(buffers.next().expect("each array has a buffer")),
        });
        let arguments: Vec<_> = arguments.collect();
        // SAFETY: the grid is checked, and the caller vouches for the kernel and its parameters.
        let launched = engine.with_memory(|engine| unsafe {
            engine.executor.launch_raw(&self.source, grid, &arguments)
        });
        // NVIDIA's OpenCL understates the kernel's limit, so only the launch can tell.
        let (threads, most) =
            (grid.group_shape().iter().product::<usize>(), self.info.max_group_size);
        launched.map_err(|error| match threads > most {
            true => {
                error!(Value, "a group of {threads} exceeds the kernel's limit, {most}: {error}")
            }
            false => error,
        })
    }
}

impl fmt::Debug for RawKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RawKernel").field(&self.source.entry).field(&self.parameters).finish()
    }
}

fn bytes_of(parameter: &Parameter) -> usize {
    if parameter.role == Role::Scalar { parameter.dtype().itemsize() } else { POINTER_BYTES }
}

/// Compares the declared parameters with the `sizes` of the compiled kernel's.
fn check_sizes(parameters: &[Parameter], sizes: &[usize]) -> Result<()> {
    if parameters.len() != sizes.len() {
        bail!(
            Value,
            "the source has {} parameters, but {} are declared",
            sizes.len(),
            parameters.len()
        );
    }
    for (parameter, &size) in parameters.iter().zip(sizes) {
        let (name, bytes) = (parameter.name(), bytes_of(parameter));
        if bytes != size {
            bail!(Value, "`{name}` is declared with {bytes} bytes, but the source has {size}");
        }
    }
    Ok(())
}
