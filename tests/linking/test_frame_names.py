import pytest

from tracepin.linking.resolve.spelling import demangle, java_method_of, parse


@pytest.mark.parametrize(
    ("frame", "path"),
    [
        ("shop.Cache.warm", "Cache warm"),
        ("shop.Cache$Entry.<init>", "Cache Entry <init>"),
        ("shop.Cache$Companion.get$app_release", "Cache Companion get"),
        ("shop.Cache$DefaultImpls.fit-3ABfNKs", "Cache fit"),
        ("shop.Cache.load$suspendImpl", "Cache load"),
        ("shop.Cache$1.run", "Cache run"),
        ("shop.Cache$1Local.run", "Cache Local run"),
        ("_ZN4shop5Cache4warmEi", "shop Cache warm"),
        ("_ZN4shop5Cache4warmEi.__uniq.123.llvm.4", "shop Cache warm"),
        ("void shop::Pool<std::pair<int, int> >::take<int>(void (*)(int)) const", "shop Pool take"),
        ("(anonymous namespace)::decode(char const*)", "decode"),
        ("shop::Cache::~Cache()", "shop Cache ~Cache"),
        ("_ZN4shop5cache4warm17h0123456789abcdefE", "shop cache warm"),
        ("_RNvNtCs1234_4shop5cache4warm", "shop cache warm"),
        ("<shop::Cache as core::ops::Drop>::drop", "shop Cache drop"),
        ("_$LT$shop..Cache$u20$as$u20$core..Drop$GT$::drop::h0123456789abcdef", "shop Cache drop"),
        ("ext4_sync_file.cfi_jt", "ext4_sync_file"),
        ("__lock_page.isra.0+0x10/0x40", "__lock_page"),
        ("_Znot_mangled", "_Znot_mangled"),
    ],
)
def test_a_frame_is_read_as_the_names_in_the_source(frame, path):
    name = parse(frame)
    assert (name.path, name.in_lambda) == (tuple(path.split()), False)


@pytest.mark.parametrize(
    ("frame", "path"),
    [
        ("void shop.Feed.lambda$onCreate$0(int)", "Feed onCreate"),
        ("shop.Feed.lambda$new$1$shop-Feed", "Feed <init>"),
        ("shop.FeedKt.Screen$lambda$16$0$2", "FeedKt Screen"),
        ("shop.Feed.load$lambda-3", "Feed load"),
        ("shop.Feed.items_delegate$lambda$0", "Feed items"),
        ("shop.Feed$load$1$2.invokeSuspend", "Feed load"),
        ("shop.ComposableSingletons$FeedKt$lambda-1$1.invoke", "FeedKt"),
        ("_ZZN4shop4loadEvENK3$_0clEv", "shop load"),
        ("shop::load::{{closure}}", "shop load"),
    ],
)
def test_a_lambda_is_named_after_what_it_is_written_in(frame, path):
    name = parse(frame)
    assert (name.path, name.in_lambda) == (tuple(path.split()), True)


@pytest.mark.parametrize(
    "frame",
    [
        "shop.Feed$$ExternalSyntheticLambda0.run",
        "shop.-$$Lambda$Feed$x1Y.run",
        "shop.Feed.access$000",
        "shop.Feed.-$$Nest$mload",
        "shop.Feed.$r8$lambda$abc",
        "shop.Feed.load$default",
    ],
)
def test_a_bridge_is_told_from_written_code(frame):
    assert parse(frame).is_bridge


@pytest.mark.parametrize(
    "frame", ["void shop.Feed.add(int[], java.util.Map$Entry)", "shop.Feed.add: ([ILa/Map$Entry;)V"]
)
def test_both_of_arts_signatures_give_the_parameters(frame):
    assert parse(frame).parameters == ("int[]", "Entry")


def test_a_jni_name_gives_the_java_method():
    name = java_method_of("Java_my_1shop_Feed_00024Codec_read_1all__I")
    assert (name.package, name.path) == ("my_shop", ("Feed", "Codec", "read_all"))
    assert java_method_of("Java_shop_Feed__0d840_0dc00").function == "\U00020000"
    assert java_method_of("JavaVM_attach") is None


def test_a_short_c_name_is_not_taken_for_a_mangled_type():
    assert demangle("f") == "f"
