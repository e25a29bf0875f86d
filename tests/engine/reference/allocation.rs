//! The allocators of one router, on its own small matrix of requests.

use flitsim::router::{AllocatorKind, Arbitration, RouterSettings};

#[derive(Debug, Clone, Copy)]
pub struct Request<T> {
    pub input: usize,
    pub output: usize,
    /// Orders the requests of one input for one output.
    pub vc: usize,
    pub created: u64,
    pub tag: T,
}

pub struct Allocator {
    settings: RouterSettings,
    size: usize,
    next_output: Vec<usize>,
    next_input: Vec<usize>,
    next_vc: Vec<usize>,
    first_diagonal: usize,
    has_turned: bool,
    taken_inputs: Vec<usize>,
    taken_outputs: Vec<usize>,
}

impl Allocator {
    pub fn new(settings: &RouterSettings, size: usize) -> Self {
        Self {
            settings: settings.clone(),
            size,
            next_output: vec![0; size],
            next_input: vec![0; size],
            next_vc: vec![0; size],
            first_diagonal: 0,
            has_turned: false,
            taken_inputs: Vec::new(),
            taken_outputs: Vec::new(),
        }
    }

    pub fn begin_cycle(&mut self) {
        self.has_turned = false;
        self.taken_inputs.clear();
        self.taken_outputs.clear();
    }

    pub fn take<T>(&mut self, request: &Request<T>) {
        self.taken_inputs.push(request.input);
        self.taken_outputs.push(request.output);
    }

    fn is_open<T>(&self, request: &Request<T>) -> bool {
        !self.taken_inputs.contains(&request.input) && !self.taken_outputs.contains(&request.output)
    }

    /// The grants, each with the iteration that made it.
    pub fn allocate<T: Copy>(&mut self, mut requests: Vec<Request<T>>) -> Vec<(Request<T>, u32)> {
        let mut grants = Vec::new();
        if self.settings.allocator == AllocatorKind::Wavefront {
            return self.wavefront(&requests);
        }
        let inputs_first = self.settings.allocator == AllocatorKind::Separable;
        for iteration in 0..self.settings.iterations {
            requests.retain(|request| self.is_open(request));
            for winner in self.arbitrate(&self.arbitrate(&requests, inputs_first), !inputs_first) {
                self.take(&winner);
                grants.push((winner, iteration));
            }
        }
        grants
    }

    pub fn move_pointers<T>(&mut self, request: &Request<T>, iteration: u32) {
        self.next_vc[request.input] = (request.vc + 1) % self.settings.vcs as usize;
        if iteration == 0 {
            self.next_output[request.input] = (request.output + 1) % self.size;
            self.next_input[request.output] = (request.input + 1) % self.size;
        }
    }

    /// How many outputs come before one at an input's arbiter.
    pub fn turn(&self, input: usize, output: usize) -> usize {
        (output + self.size - self.next_output[input]) % self.size
    }

    fn vc_turn<T>(&self, request: &Request<T>) -> usize {
        let vcs = self.settings.vcs as usize;
        (request.vc + vcs - self.next_vc[request.input]) % vcs
    }

    fn arbitrate<T: Copy>(&self, requests: &[Request<T>], at_inputs: bool) -> Vec<Request<T>> {
        let pointers = if at_inputs { &self.next_output } else { &self.next_input };
        let ends = |request: &Request<T>| match at_inputs {
            true => (request.input, request.output),
            false => (request.output, request.input),
        };
        let by_age = self.settings.arbitration == Arbitration::OldestFirst;
        let order = |request: &&Request<T>| {
            let (arbiter, position) = ends(request);
            let turn = (position + self.size - pointers[arbiter]) % self.size;
            (by_age.then_some(request.created), turn, self.vc_turn(request))
        };
        let winner = |arbiter| {
            requests.iter().filter(|request| ends(request).0 == arbiter).min_by_key(order)
        };
        (0..self.size).filter_map(winner).copied().collect()
    }

    fn wavefront<T: Copy>(&mut self, requests: &[Request<T>]) -> Vec<(Request<T>, u32)> {
        if !requests.is_empty() && !std::mem::replace(&mut self.has_turned, true) {
            self.first_diagonal = (self.first_diagonal + 1) % self.size;
        }
        let mut grants = Vec::new();
        for wave in 0..self.size {
            let diagonal = (self.first_diagonal + wave) % self.size;
            let mut cells: Vec<_> = requests
                .iter()
                .filter(|request| (request.input + request.output) % self.size == diagonal)
                .collect();
            cells.sort_by_key(|request| self.vc_turn(request));
            for request in cells {
                if self.is_open(request) {
                    self.take(request);
                    grants.push((*request, 0));
                }
            }
        }
        grants
    }
}
