<View>
  <Labels name="label" toName="text">
    <Label value="问题" alias="problem" background="#d55e00"/>
    <Label value="药物" alias="drug" background="#009e73"/>
    <Label value="剂量" alias="dose" background="#999933"/>
    <Label value="检查" alias="test" background="#0072b2"/>
    <Label value="操作" alias="procedure" background="#cc79a7"/>
  </Labels>
  <Style>.note div { line-height: 3.2 !important; }</Style>
  <Header value="$cqaal_before" size="5" style="margin: 6px; font-size: 14px; font-weight: normal; white-space: pre-wrap; opacity: 0.6"/>
  <View className="note">
    <Text name="text" value="$text" showLabels="true"/>
  </View>
  <Header value="$cqaal_after" size="5" style="margin: 6px; font-size: 14px; font-weight: normal; white-space: pre-wrap; opacity: 0.6"/>
  <View style="position: sticky; bottom: 0; z-index: 101; background: var(--color-neutral-background, white)" visibleWhen="region-selected" whenLabelValue="problem,drug,test,procedure,问题,药物,检查,操作">
    <Header value="状态" size="5"/>
    <Choices name="assertion" toName="text" perRegion="true" showInline="true" choice="single-radio">
      <Choice value="存在" alias="present"/>
      <Choice value="否定" alias="absent"/>
      <Choice value="可能" alias="possible"/>
      <Choice value="家族史" alias="family"/>
      <Choice value="既往" alias="past"/>
    </Choices>
    <Header value="编码" size="5"/>
    <TextArea name="code" toName="text" perRegion="true" rows="1" editable="true" placeholder="输入编码后按回车"/>
  </View>
  <Relations>
    <Relation value="剂量为" alias="has-dose"/>
    <Relation value="同一实体" alias="same-entity"/>
  </Relations>
  <Choices name="flag" toName="text" choice="multiple">
    <Choice value="标记待复核"/>
  </Choices>
</View>
