package com.example.shop

import android.app.Application
import androidx.tracing.trace
import kotlin.concurrent.thread

class ShopApp : Application() {
    val catalog = Catalog()
    private val payments = PaymentsSdk()

    override fun onCreate() {
        super.onCreate()
        thread(name = "prefetch") { prefetchBanners() }
        trace("Payments.connect") { payments.connect() }
        trace("Session.save") { Session(this).recordLaunch() }
    }

    private fun prefetchBanners() = trace("Banners.prefetch") {
        // Slow too, but on a worker that nobody waits for.
        Thread.sleep(900)
    }
}
