# For a scrape job named webmcp-auditor. A mute of a site, or of a rule on it, quiets these alerts too.
groups:
  - name: webmcp-auditor
    rules:
      - alert: WebmcpAuditorDown
        expr: up{job="webmcp-auditor"} == 0 or auditor_healthy == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The WebMCP monitor makes no sweeps. Run `auditor doctor`.

      - alert: WebmcpAuditorBehind
        expr: auditor_sites_behind > 0
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: The schedule cannot keep up with {{ $value }} sites.

      - alert: WebmcpAlertsUndelivered
        expr: auditor_deliveries{status="pending"} > 0 or delta(auditor_deliveries{status="failed"}[2h]) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: Alerts are {{ $labels.status }}. Run `auditor webhooks failed`.

      - alert: WebmcpToolsLost
        expr: >-
          auditor_site_findings{severity="error", rule!~"page-unreachable|page-blocked|scenario-failed"} > 0
          unless on (site) auditor_site_muted{rule=""}
          unless on (site, rule) auditor_site_muted
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }} has the error {{ $labels.rule }}."

      - alert: WebmcpSiteUnknown
        expr: >-
          auditor_site_state{state="down"} == 1
          unless on (site) auditor_site_muted{rule=~"|page-unreachable|page-blocked"}
          or auditor_site_state{state="stale"} == 1
          unless on (site) auditor_site_muted{rule=""}
        for: 90m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.site }} is {{ $labels.state }}, so its tools are unknown."

      - alert: WebmcpTokenExpiring
        expr: >-
          auditor_site_token_expiry_timestamp_seconds - time() < 7 * 86400
          unless on (site) auditor_site_muted{rule=~"|token-expiring"}
        labels: { severity: warning }
        annotations:
          summary: A token of {{ $labels.site }} ends in {{ $value | humanizeDuration }}.
