android {
    namespace = "org.example.kiosk"
    defaultConfig {
        applicationId = "org.example.kiosk"
    }
}
