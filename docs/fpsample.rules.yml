# SPDX-License-Identifier: GPL-2.0-or-later
#
# Example alerts for the metrics of "fpstat agent --prometheus". See fleet.md.
groups:
  - name: fpsample
    rules:
      - alert: KernelIsBusy
        expr: >
          sum without (context) (rate(fpsample_cpu_seconds_total{context=~"task|softirq|hardirq"}[10m]))
          / sum without (context) (rate(fpsample_cpu_seconds_total[10m])) > 0.3
        for: 15m
        annotations:
          summary: The kernel takes over 30% of {{ $labels.instance }}; run 'fpstat report --since 30m'.
      - alert: InterruptsAreOftenOff
        expr: >
          rate(fpsample_masked_seconds_total[10m])
          / sum without (context) (rate(fpsample_cpu_seconds_total[10m])) > 0.05
        for: 15m
        annotations:
          summary: Interrupts are off over 5% of the time on {{ $labels.instance }}; run 'fpstat latency --since 30m'.
      - alert: SamplesAreLost
        expr: >
          sum without (reason) (rate(fpsample_lost_seconds_total[10m]))
          / sum without (context) (rate(fpsample_cpu_seconds_total[10m])) > 0.01
        for: 15m
        annotations:
          summary: Over 1% of the samples of {{ $labels.instance }} are lost; run 'fpstat history --since 30m'.
      - alert: HistoryIsNotWritten
        expr: fpsample_history_failing == 1
        for: 5m
        annotations:
          summary: The disk of {{ $labels.instance }} is full or read-only; see 'journalctl -u fpstat-agent'.
      - alert: AgentHasStopped
        expr: time() - fpsample_last_update_timestamp_seconds > 600
        for: 5m
        annotations:
          summary: The agent of {{ $labels.instance }} has stopped, or cannot write its counters.
