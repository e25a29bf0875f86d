//! The keys that BookSim 2 knows.

/// Keys that take one value, with their defaults.
const SINGLE: &str = "
    topology=torus k=8 n=2 c=1 x=8 y=8 xr=1 yr=1 use_noc_latency=1 network_file= subnets=1
    routing_function=none link_failures=0
    router=iq num_vcs=16 vc_buf_size=8 buf_size=-1 buffer_policy=private output_buffer_size=-1
    routing_delay=1 vc_alloc_delay=1 sw_alloc_delay=1 st_prepare_delay=0 st_final_delay=1
    credit_delay=0 input_speedup=1 output_speedup=1 internal_speedup=1
    vc_allocator=islip sw_allocator=islip alloc_iters=1 priority=none
    speculative=0 spec_check_elig=1 spec_check_cred=1 spec_mask_by_reqs=0 spec_sw_allocator=prio
    wait_for_tail_credit=0 hold_switch_for_packet=0 noq=0
    vc_busy_when_full=0 vc_prioritize_empty=0 vc_priority_donation=0 vc_shuffle_requests=0
    sim_type=latency classes=1 injection_rate_uses_flits=0 include_queuing=1 seed= perm_seed=
    burst_alpha=0.5 burst_beta=0.5 burst_r1=-1
    batch_size=1000 batch_count=1 max_outstanding_requests=0
    read_request_begin_vc=0 read_request_end_vc=5 read_request_subnet=0
    write_request_begin_vc=2 write_request_end_vc=7 write_request_subnet=0
    read_reply_begin_vc=8 read_reply_end_vc=13 read_reply_subnet=0
    write_reply_begin_vc=10 write_reply_end_vc=15 write_reply_subnet=0";

/// Keys that take a value for each traffic class, with their defaults.
const PER_CLASS: &str = "
    traffic=uniform injection_rate=0.1 injection_process=bernoulli class_priority=0
    packet_size=1 packet_size_rate=1 use_read_write=0 write_fraction=0.5
    read_request_size=1 write_request_size=1 read_reply_size=1 write_reply_size=1";

/// Keys that BookSim never reads, or reads only in parts that are refused by another key.
const IDLE: &str = "
    arb_type channel_file in_ports out_ports output_delay vct fail_seed max_held_slots
    private_bufs private_buf_size private_buf_start_vc private_buf_end_vc
    feedback_aging_scale feedback_offset";

/// Keys for how long BookSim samples and what it prints, its power estimate included.
const REPORTING: &str = "
    warmup_periods sample_period max_samples sim_count measure_stats pair_stats
    latency_thres warmup_thres acc_warmup_thres stopping_thres acc_stopping_thres
    print_activity print_csv_results deadlock_warn_timeout viewer_trace
    watch_file watch_flits watch_packets watch_transactions watch_out stats_out
    injected_flits_out received_flits_out stored_flits_out sent_flits_out ejected_flits_out
    outstanding_credits_out active_packets_out sent_packets_out
    used_credits_out free_credits_out max_credits_out
    sim_power power_output_file tech_file channel_width channel_sweep";

fn entries(table: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    table.split_whitespace().map(|entry| entry.split_once('=').unwrap_or((entry, "")))
}

/// Every key.
pub fn names() -> impl Iterator<Item = &'static str> {
    [SINGLE, PER_CLASS, IDLE, REPORTING].into_iter().flat_map(entries).map(|(name, _)| name)
}

/// The default of a key that the translation reads.
pub fn default_of(key: &str) -> &'static str {
    let entry = [SINGLE, PER_CLASS].into_iter().flat_map(entries).find(|(name, _)| *name == key);
    entry.expect("the translation reads only listed keys").1
}

/// Whether a key takes one number.
pub fn is_numeric(key: &str) -> bool {
    entries(SINGLE).any(|(name, default)| name == key && default.parse::<f64>().is_ok())
}

/// Whether a key only affects BookSim's sampling or printing.
pub fn is_for_reporting(key: &str) -> bool {
    entries(REPORTING).any(|(name, _)| name == key)
}
