/* skill
title = "Network"
description = "The app's traffic by interface. A mobile radio stays on for seconds after each burst."
scene = "power"
needs = ["network"]

[parameters.tail_ms]
type = "float"
default = 10000.0
description = "How long a mobile radio stays on after a packet. Five bursts that keep it on for half of the recording are a finding."
source = "LTE's tail was measured at 11.6 s (Huang and others, MobiSys 2012)."
*/

/* table interfaces
[columns]
interface = ["text", "The network interface."]
network_bytes = ["bytes", "Sent and received."]
bursts = ["int", "Runs of packets, a second or more apart."]
radio_ms = ["ms", "The time within a tail of a packet."]
is_finding = ["bool", "Whether it is a mobile one, and passes the threshold."]

[anchor]
type = "fact"
name = "interface"

[claim]
when = "is_finding"
cost = "radio_ms"
cost_kind = "power"
kind = "network"
text = """The app moved {network_bytes} over `{interface}` in {bursts} separate bursts, which keeps \
a mobile radio on for about {radio_ms}."""
suggestion = "Batch the requests, or use push in place of polling."

[figures]
network_bytes = "Traffic on {interface}"
*/
INCLUDE PERFETTO MODULE android.network_packets;

WITH packets AS (
  SELECT iface, packet_length, lead(ts, 1, $end_ts) OVER turn - ts AS gap, ts - lag(ts) OVER turn AS pause
  FROM android_network_packets
  WHERE ts BETWEEN $start_ts AND $end_ts
    AND (package_name = str_split($process, ':', 0) OR socket_uid = (SELECT uid FROM process WHERE upid = $upid))
  WINDOW turn AS (PARTITION BY iface ORDER BY ts)
),
interfaces AS (
  SELECT
    iface AS interface, sum(packet_length) AS network_bytes, sum(coalesce(pause >= 1e9, TRUE)) AS bursts,
    sum(min(gap / 1e6, $tail_ms)) AS radio_ms
  FROM packets
  GROUP BY iface
)
SELECT
  *,
  (interface GLOB '*rmnet*' OR interface GLOB '*ccmni*') AND bursts >= 5
    AND 2e6 * radio_ms >= $end_ts - $start_ts AS is_finding
FROM interfaces
ORDER BY network_bytes DESC, interface;
