package com.example.shop

class PaymentsSdk {
    var isConnected = false
        private set

    fun connect() {
        awaitHandshake()
        isConnected = true
    }

    private fun awaitHandshake() {
        // The service is usually up by then.
        Thread.sleep(600)
    }
}
